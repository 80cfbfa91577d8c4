#include "slurm_output/json.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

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

/// Empty for no value, which a release writes as null, as {"set": false}, or as the largest numbers of 32 bits.
std::string cell(const Json& value) {
  if (value.is_object()) {
    const bool is_finite = at(value, {"set"}) == true && at(value, {"infinite"}) != true;
    return is_finite ? cell(at(value, {"number"})) : "";
  }
  if (value.is_array()) {
    std::vector<std::string> items;
    for (const Json& item : value) items.push_back(cell(item));
    return fmt::format("{}", fmt::join(items, ","));
  }
  if (value.is_number()) return value < 0 || value >= 0xffff'fffeU ? "" : std::to_string(value.get<std::int64_t>());
  std::string text = value.is_string() ? value.get<std::string>() : "";
  std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return text;
}

std::string cell(const Json& root, Path path) { return cell(at(root, path)); }

std::string job_id(const Json& job) {
  const std::string array = cell(job, {"array", "job_id"});
  const std::string task = cell(job, {"array", "task_id"});
  const std::string leader = cell(job, {"het", "job_id"});
  if (!array.empty() && array != "0") return fmt::format("{}_{}", array, task.empty() ? "[...]" : task);
  if (!leader.empty() && leader != "0") return fmt::format("{}+{}", leader, cell(job, {"het", "job_offset"}));
  return cell(job, {"job_id"});
}

std::string tres(const Json& list) {
  std::vector<std::string> items;
  for (const Json& item : list) {
    const std::string name = cell(item, {"name"});
    const std::string count = cell(item, {"count"});
    if (count.empty()) continue;
    items.push_back(fmt::format("{}{}{}={}", cell(item, {"type"}), name.empty() ? "" : "/", name, count));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

std::string job_row(const Json& job) {
  const Json& time = at(job, {"time"});
  const std::vector cells{job_id(job),
                          cell(job, {"cluster"}),
                          cell(job, {"user"}),
                          cell(job, {"account"}),
                          cell(job, {"partition"}),
                          cell(job, {"state", "current"}),
                          cell(time, {"submission"}),
                          cell(time, {"eligible"}),
                          cell(time, {"start"}),
                          cell(time, {"end"}),
                          cell(time, {"elapsed"}),
                          cell(time, {"limit"}),
                          cell(job, {"nodes"}),
                          tres(at(job, {"tres", "requested"})),
                          tres(at(job, {"tres", "allocated"})),
                          cell(job, {"name"})};
  return fmt::format("{}\n", fmt::join(cells, "|"));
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
    rest = Json::parse(source.text, sift);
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

}  // namespace

bool is_json(const Source& source) { return trim(source.text).starts_with('{'); }

Source jobs_as_listing(const Source& json) {
  Source listing{
      json.name + ", as a table",
      "JobID|Cluster|User|Account|Partition|State|Submit|Eligible|Start|End|ElapsedRaw|TimelimitRaw|NodeList|"
      "ReqTRES|AllocTRES|JobName\n"};
  for_each_item(json, {"jobs"}, [&](const Json& job) {
    if (!job.contains("time")) refuse_at({json.name}, "a job in it has no \"time\"; is it from squeue, and not sacct?");
    listing.text += job_row(job);
  });
  return listing;
}

Source nodes_as_listing(const Source& json) {
  Source listing{json.name + ", as a table", "NodeList|Partition|Gres|CPUs|Memory\n"};
  for_each_item(json, {"nodes", "sinfo"}, [&](const Json& item) {
    // From 23.02 on, sinfo lists groups of nodes that are alike.
    const std::vector cells = item.contains("partition")
                                  ? std::vector{cell(item, {"nodes", "nodes"}), cell(item, {"partition", "name"}),
                                                cell(item, {"gres", "total"}), cell(item, {"cpus", "maximum"}),
                                                cell(item, {"memory", "maximum"})}
                                  : std::vector{cell(item, {"name"}), cell(item, {"partitions"}), cell(item, {"gres"}),
                                                cell(item, {"cpus"}), cell(item, {"real_memory"})};
    listing.text += fmt::format("{}\n", fmt::join(cells, "|"));
  });
  return listing;
}

}  // namespace allot::slurm
