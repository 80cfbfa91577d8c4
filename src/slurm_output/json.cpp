#include "slurm_output/json.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "slurm_output/accounting_states.hpp"

namespace allot::slurm {
namespace {

using Json = nlohmann::json;
using Path = std::initializer_list<std::string_view>;

/// Null if it is not there.
const Json& at(const Json& root, Path path) {
  static const Json null;
  const Json* value = &root;
  for (const std::string_view key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return null;
    value = &*found;
  }
  return *value;
}

/// No name or list of Slurm's holds it.
constexpr std::string_view unit_separator = "\x1f";

[[noreturn]] void refuse_field(Path path, const Json& value, std::string_view wanted) {
  throw BadInput{fmt::format("{} is {}, where allot knows only {}", fmt::join(path, "."),
                             in_quotes(value.dump(-1, ' ', false, Json::error_handler_t::replace)), wanted)};
}

/// Empty for no value. A release writes that as null, as {"set": false}, as "Infinity", or as a number that is negative
/// or among the largest of 32 bits.
std::string number_at(const Json& root, Path path) {
  const Json* value = &at(root, path);
  if (value->is_object() && at(*value, {"set"}).is_boolean()) {
    if (at(*value, {"set"}) == false || at(*value, {"infinite"}) == true) return "";
    value = &at(*value, {"number"});
  } else if (value->is_null() || *value == "Infinity") {
    return "";
  }
  if (!value->is_number()) refuse_field(path, at(root, path), "a number");
  return *value < 0 || *value >= 0xffff'fffeU ? "" : std::to_string(value->get<std::int64_t>());
}

/// A list of strings, or one.
std::vector<std::string> words_at(const Json& root, Path path) {
  const Json& value = at(root, path);
  std::vector<std::string> words;
  for (const Json& word : value) {  // A string is a range of itself, and null one of nothing.
    if (value.is_object() || !word.is_string()) refuse_field(path, value, "text");
    std::string& text = words.emplace_back(word.get<std::string>());
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\n' || letter == '\r' || letter == unit_separator.front(); }, ' ');
  }
  return words;
}

std::string text_at(const Json& root, Path path) { return fmt::format("{}", fmt::join(words_at(root, path), ",")); }

std::string job_id(const Json& job) {
  const std::string array = number_at(job, {"array", "job_id"});
  const std::string task = number_at(job, {"array", "task_id"});
  const std::string leader = number_at(job, {"het", "job_id"});
  if (!array.empty() && array != "0") {
    // The tasks that have not started are one record, with a mask of their numbers.
    const bool is_one_task = !task.empty() && text_at(job, {"array", "task"}).empty();
    return fmt::format("{}_{}", array, is_one_task ? task : "[...]");
  }
  if (!leader.empty() && leader != "0") return fmt::format("{}+{}", leader, number_at(job, {"het", "job_offset"}));
  return number_at(job, {"job_id"});
}

std::string tres_at(const Json& job, Path path) {
  const Json& list = at(job, path);
  const auto is_resource = [](const Json& item) { return item.contains("type") && item.contains("count"); };
  if ((!list.is_array() && !list.empty()) || !std::ranges::all_of(list, is_resource)) {
    refuse_field(path, list, "a list of types and counts");
  }
  std::vector<std::string> items;
  for (const Json& item : list) {
    const std::string name = text_at(item, {"name"});
    const std::string count = number_at(item, {"count"});
    if (count.empty()) continue;
    items.push_back(fmt::format("{}{}{}={}", text_at(item, {"type"}), name.empty() ? "" : "/", name, count));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

/// Every release has these. If a later one moves them, its jobs must not pass for some that never ran.
void require_job_fields(const Json& job) {
  if (!job.contains("time")) throw BadInput{"it has no \"time\"; is it from squeue, and not sacct?"};
  for (const auto& [group, field] : {std::pair{"time", "submission"},
                                     {"time", "start"},
                                     {"time", "end"},
                                     {"state", "current"},
                                     {"tres", "allocated"}}) {
    if (at(job, {group}).contains(field)) continue;
    throw BadInput{fmt::format("it has no {}.{}, as releases 21.08 to 26.05 have; export it as text", group, field)};
  }
}

std::vector<std::string> job_cells(const Json& job) {
  require_job_fields(job);
  const std::string user = text_at(job, {"user"});
  return {job_id(job),
          text_at(job, {"cluster"}),
          user.empty() ? text_at(job, {"association", "user"}) : user,
          text_at(job, {"account"}),
          text_at(job, {"partition"}),
          printed_state(words_at(job, {"state", "current"})),
          number_at(job, {"time", "submission"}),
          number_at(job, {"time", "eligible"}),
          number_at(job, {"time", "start"}),
          number_at(job, {"time", "end"}),
          number_at(job, {"time", "elapsed"}),
          number_at(job, {"time", "limit"}),
          text_at(job, {"nodes"}),
          tres_at(job, {"tres", "requested"}),
          tres_at(job, {"tres", "allocated"}),
          text_at(job, {"name"})};
}

std::vector<std::string> node_cells(const Json& item) {
  // From 23.02 on, sinfo lists groups of nodes that are alike.
  if (at(item, {"nodes"}).is_object()) {
    return {text_at(item, {"nodes", "nodes"}), text_at(item, {"partition", "name"}), text_at(item, {"gres", "total"}),
            number_at(item, {"cpus", "maximum"}), number_at(item, {"memory", "maximum"})};
  }
  if (!item.contains("name")) throw BadInput{"it has no name, as a node of releases 21.08 to 26.05 has"};
  return {text_at(item, {"name"}), text_at(item, {"partitions"}), text_at(item, {"gres"}), number_at(item, {"cpus"}),
          number_at(item, {"real_memory"})};
}

/// Without the lines that Slurm's command wrote to its standard error first, as "sacct: warning: ...".
std::string_view without_warnings(std::string_view text) {
  for (text = trim(text); text.starts_with("sacct: ") || text.starts_with("sinfo: ");) {
    text = trim(text.substr(std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return text;
}

/// Hands over each item of one of the top `lists` as it is read, and keeps none: a month of jobs is gigabytes as a
/// tree.
void for_each_item(const Source& source, Path lists, const std::function<void(const Json&)>& visit) {
  constexpr int max_depth = 64;
  bool is_in_list = false;
  const auto sift = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > max_depth) refuse_at({source.name}, fmt::format("it is more than {} levels deep", max_depth));
    if (event == Json::parse_event_t::key && depth == 1) {
      is_in_list = std::ranges::count(lists, value.get<std::string>()) > 0;
    }
    if (event != Json::parse_event_t::object_end || depth != 2 || !is_in_list) return true;
    visit(value);
    return false;
  };
  Json rest;
  try {
    rest = Json::parse(without_warnings(source.text), sift);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    refuse_at({source.name}, fmt::format("it is not valid JSON: {}", what.substr(what.find("] ") + 2)));
  }
  if (const Json& errors = at(rest, {"errors"}); !errors.empty()) {
    refuse_at({source.name}, fmt::format("Slurm reported an error in it: {}", errors.front().dump()));
  }
  if (std::ranges::none_of(lists, [&](std::string_view list) { return at(rest, {list}).is_array(); })) {
    refuse_at({source.name}, fmt::format("this JSON has no list \"{}\"", *lists.begin()));
  }
}

Source as_listing(const Source& json, Path lists, std::string_view header,
                  std::vector<std::string> (*cells_of)(const Json&)) {
  Source listing{json.name + ", as a table", fmt::format("{}\n", fmt::join(split(header, " "), unit_separator))};
  std::size_t index = 0;
  for_each_item(json, lists, [&](const Json& item) {
    try {
      listing.text += fmt::format("{}\n", fmt::join(cells_of(item), unit_separator));
    } catch (const BadInput& mistake) {
      refuse_at({json.name}, fmt::format("{}[{}]: {}", *lists.begin(), index, mistake.what()));
    }
    ++index;
  });
  return listing;
}

}  // namespace

bool is_json(const Source& source) { return without_warnings(source.text).starts_with('{'); }

Source jobs_as_listing(const Source& json) {
  return as_listing(json, {"jobs"},
                    "JobID Cluster User Account Partition State Submit Eligible Start End ElapsedRaw TimelimitRaw "
                    "NodeList ReqTRES AllocTRES JobName",
                    job_cells);
}

Source nodes_as_listing(const Source& json) {
  return as_listing(json, {"nodes", "sinfo"}, "NodeList Partition Gres CPUs Memory", node_cells);
}

}  // namespace allot::slurm
