#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

constexpr Duration recent = std::chrono::hours{24};
constexpr int most_ended_shown = 20;

client::Query filters_of(const Arguments& arguments) {
  client::Query query = query_of(arguments, {"state", "team", "user", "name", "array"}, {"since"});
  if (arguments.has("mine")) query["mine"] = "true";
  if (!arguments.has("all") && !arguments.has("array")) query.emplace("since", format_seconds(os::now() - recent));
  return query;
}

std::string rounded(Duration duration) {
  return roughly(std::chrono::round<std::chrono::seconds>(std::max(duration, Duration{})));
}

std::string time_run(const Json& job) {
  Duration total{};
  for (const Json& run : job.at("runs"))
    total += (run.at("end").is_null() ? os::now() : time_of(run.at("end"))) - time_of(run.at("start"));
  return job.at("runs").empty() ? "-" : rounded(total);
}

/// Its name, or else the beginning of its command.
std::string title_of(const Json& job) {
  if (!job.at("name").is_null()) return text_of(job.at("name"));
  constexpr std::size_t longest = 28;
  std::string title;
  for (const Json& word : job.at("command")) {
    if (!title.empty() && title.size() + text_of(word).size() >= longest) return title + " ...";
    title += title.empty() ? printable(std::filesystem::path{word.get<std::string>()}.filename().string())
                           : ' ' + text_of(word);
  }
  return title;
}

std::string note_on(const Json& job) {
  const Json& state = job.at("state");
  const Json& runs = job.at("runs");
  if (state == "waiting") return text_of(job.at("reason"));
  if (failed_by_itself(job)) return "exit code " + text_of(job.at("exit_code"));
  if (state == "stopping" || state == "stopped" || state == "failed")
    return runs.empty() ? "" : text_of(runs.back().at("outcome"));
  if (state == "cancelled") return text_of(job.at("message"));
  return runs.size() > 1 ? fmt::format("run {}", runs.size()) : "";
}

std::vector<std::string> row_of(const Json& job) {
  return {text_of(job.at("label")),
          text_of(job.value("outside", Json{})),
          title_of(job),
          text_of(job.at("team")),
          text_of(job.at("user")),
          text_of(job.at("gpus")),
          text_of(job.at("state")),
          rounded(os::now() - time_of(job.at("submitted"))),
          time_run(job),
          note_on(job)};
}

std::string table_of(std::vector<std::vector<std::string>> rows) {
  const bool has_outside = std::ranges::any_of(rows, [](const auto& row) { return row.at(1) != "-"; });
  const auto shown = [&](std::vector<std::string> cells) {
    if (!has_outside) cells.erase(cells.begin() + 1);
    return cells;
  };
  Table table{shown({"id", "known as", "name", "team", "user", "gpus", "state", "age", "ran", "note"})};
  for (std::vector<std::string>& row : rows) table.add(shown(std::move(row)));
  return table.render();
}

int list_jobs(const Arguments& arguments) {
  Client client;
  client::Query query = filters_of(arguments);
  if (arguments.has("json")) {
    print_json(arguments, client.get_all("/jobs", "jobs", query));
    return 0;
  }

  const bool whole = arguments.has("all") || arguments.has("since") || arguments.has("array");
  if (!whole) query["last_ended"] = std::to_string(most_ended_shown);
  std::vector<std::vector<std::string>> rows;
  std::int64_t earlier = 0;
  client.for_each_page("/jobs", query, [&](const Json& page) {
    earlier = page.value("ended_earlier", earlier);
    for (const Json& job : page.at("jobs")) rows.push_back(row_of(job));
  });
  if (rows.empty()) {
    fmt::print("No jobs match{}.\n", whole ? "" : ", now or in the last day");
  } else {
    fmt::print("{}", table_of(std::move(rows)));
  }
  if (earlier > 0) fmt::print("And {} that ended earlier; --all shows them.\n", earlier);
  return 0;
}

}  // namespace

Command jobs_command() {
  return {.name = "jobs",
          .summary = "List the jobs that wait, run, or ended in the last day",
          .options = {{"state", "STATE,...",
                       "Only in these states: waiting, running, stopping, finished, failed, cancelled, stopped"},
                      {"team", "TEAM", "Only of this team and those below it"},
                      {"user", "USER", "Only of this user"},
                      {"name", "GLOB", "Only with such a name: 'sweep-*'"},
                      {"array", "ID", "Only of this array"},
                      {"since", "TIME", "Go back to this time, or this far (7d), instead of a day"}},
          .flags = {{"mine", "Only your own"}, {"all", "Go back to the beginning", 'a'}, json_flag()},
          .run = list_jobs};
}

}  // namespace allot::cli
