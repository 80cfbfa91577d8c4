// `allot cancel`, `hold`, `release` and `priority`.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"

namespace allot::cli {
namespace {

/// "12" for job 12, and for each job of array 12.
std::string family_of(const Json& job) {
  const std::string label = name_of_job(job);
  return label.substr(0, label.find('_'));
}

/// A line for each job or array. `done` goes on from "Job 12 ".
void report_changes(const Json& changed, const std::string& done) {
  for (auto first = changed.begin(), last = first; first != changed.end(); first = last) {
    last = std::find_if(first, changed.end(), [&](const Json& job) { return family_of(job) != family_of(*first); });
    if (last - first > 1) {
      fmt::print("Each of {} jobs of array {} {}.\n", last - first, family_of(*first), done);
    } else {
      fmt::print("Job {} {}{}.\n", name_of_job(*first), done,
                 first->at("state") == "stopping" ? "; its run is told to stop" : "");
    }
  }
}

/// A cancel passes over jobs that have ended, and a release over those that are not on hold.
std::string why_unchanged(const std::string& action, const std::vector<std::string>& ids) {
  const bool is_one = ids.size() == 1;
  if (action != "release")
    return is_one ? fmt::format("Job {} has already ended", ids.front()) : "They have all already ended";
  return is_one ? fmt::format("Job {0} is not on hold; 'allot why {0}' says what it waits for", ids.front())
                : "None of them is on hold";
}

/// In one request, so that all the jobs are changed or none, and none starts in the place of another.
int change_jobs(const Arguments& arguments, const std::string& action, Json body, const std::string& done) {
  const std::vector<std::string>& ids = arguments.all("ID");
  if (ids.size() > 1) body["also"] = std::vector(ids.begin() + 1, ids.end());
  const Json answer = Client{}.send("POST", fmt::format("{}/{}", job_path(ids.front()), action), body);
  if (print_json(arguments, answer)) return 0;
  report_changes(answer.at("changed"), done);
  if (answer.at("changed").empty()) fmt::print("{}.\n", why_unchanged(action, ids));
  return 0;
}

int priority(const Arguments& arguments) {
  const int value = arguments.parsed("PRIORITY", parse_priority).value_or(0);
  return change_jobs(arguments, "priority", {{"priority", value}}, fmt::format("now has priority {}", value));
}

/// A command that changes jobs by the route of the same name.
Command on_jobs(const char* name, std::string summary, const char* done) {
  return {
      .name = name,
      .summary = std::move(summary),
      .positionals = {jobs_positional()},
      .flags = {json_flag()},
      .run = [name, done](const Arguments& arguments) { return change_jobs(arguments, name, Json::object(), done); }};
}

}  // namespace

Commands control_commands() {
  return listed(
      {on_jobs("cancel", "End jobs: a running one gets SIGTERM, then SIGKILL after its grace", "is cancelled"),
       on_jobs("hold", "Keep waiting jobs from starting", "is on hold"),
       on_jobs("release", "Put jobs that are on hold back in the queue", "is released"),
       {.name = "priority",
        .summary = "Change a waiting job's priority inside its team",
        .positionals = {{"ID", "The job, or an array"}, {"PRIORITY", "Higher goes first; it may be negative"}},
        .flags = {json_flag()},
        .run = priority}});
}

}  // namespace allot::cli
