#include <csignal>

#include <fmt/core.h>

#include "cli/answers.hpp"

namespace allot::cli {
namespace {

/// Does one thing to each job that is named, after checking that all exist. `done` goes on from "Job 12 ".
int change_jobs(const Arguments& arguments, const std::string& action, const Json& body, const std::string& done) {
  Client client;
  const std::vector<std::string>& ids = arguments.all("ID");
  for (const std::string& id : ids) client.get(job_path(id));
  Json all = Json::array();
  for (const std::string& id : ids) {
    const Json changed = client.send("POST", fmt::format("{}/{}", job_path(id), action), body).at("changed");
    all.insert(all.end(), changed.begin(), changed.end());
    if (arguments.has("json")) continue;
    if (changed.empty()) {
      fmt::print("Job {} has already ended.\n", id);
    } else if (changed.size() > 1) {
      fmt::print("Each of {} jobs of array {} {}.\n", changed.size(), id, done);
    } else {
      const bool stopping = changed.front().at("state") == "stopping";
      fmt::print("Job {} {}{}.\n", text_of(changed.front().at("label")), done,
                 stopping ? "; its run is told to stop" : "");
    }
  }
  print_json(arguments, {{"changed", all}});
  return 0;
}

int cancel(const Arguments& arguments) { return change_jobs(arguments, "cancel", Json::object(), "is cancelled"); }
int hold(const Arguments& arguments) { return change_jobs(arguments, "hold", Json::object(), "is on hold"); }
int release(const Arguments& arguments) { return change_jobs(arguments, "release", Json::object(), "is released"); }

int priority(const Arguments& arguments) {
  const int value = arguments.parsed("PRIORITY", parse_priority).value_or(0);
  return change_jobs(arguments, "priority", {{"priority", value}}, fmt::format("now has priority {}", value));
}

void report_drill(const Json& job, const Json& run) {
  const std::string took = roughly(time_of(run.at("end")) - time_of(run.at("stop")));
  const std::string grace = to_string(duration_of(job.at("grace")));
  const Json& code = run.at("exit_code");
  if (code == 128 + SIGKILL) {
    fmt::print("It was killed after {}: it did not exit within its grace of {}.\n", took, grace);
  } else if (code == 128 + SIGTERM) {
    fmt::print("It was gone after {}, with SIGTERM's own exit code: check that it handles the signal.\n", took);
  } else {
    fmt::print("It exited after {} of its {} of grace, with exit code {}.\n", took, grace, text_of(code));
  }
  const std::string label = text_of(job.at("label"));
  if (job.at("runs").back() != run) {
    fmt::print("It has been resumed; 'allot logs -f {}' shows whether it carries on from its checkpoint.\n", label);
  } else if (job.at("state") == "waiting") {
    fmt::print("It is back in line; 'allot why {}' says when it will be resumed.\n", label);
  } else {
    fmt::print("It will not be resumed: its state is {}.\n", text_of(job.at("state")));
  }
}

int drill(const Arguments& arguments) {
  Client client;
  client.outlast_restarts();
  const std::string path = job_path(arguments.text("ID"));
  Json job = client.get(path);
  client.post(path + "/drill");
  fmt::print(stderr, "Job {} is sent SIGTERM, and has {} to exit.\n", text_of(job.at("label")),
             to_string(duration_of(job.at("grace"))));
  const std::size_t drilled = std::max<std::size_t>(job.at("runs").size(), 1) - 1;
  while (job.at("runs").size() <= drilled || job.at("runs").at(drilled).at("end").is_null()) {
    job = client.get(path, {{"while", "stopping"}, {"wait", "30"}});
  }
  if (!print_json(arguments, job)) report_drill(job, job.at("runs").at(drilled));
  return 0;
}

Command on_jobs(std::string name, std::string summary, int (*run)(const Arguments&)) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .positionals = {jobs_positional()},
          .flags = {json_flag()},
          .run = run};
}

}  // namespace

Command cancel_command() {
  return on_jobs("cancel", "End jobs: a running one gets SIGTERM, then SIGKILL after its grace", cancel);
}
Command hold_command() { return on_jobs("hold", "Keep waiting jobs from starting", hold); }
Command release_command() { return on_jobs("release", "Put jobs that are on hold back in line", release); }

Command priority_command() {
  return {.name = "priority",
          .summary = "Change a waiting job's priority inside its team",
          .positionals = {{"ID", "The job, or an array"}, {"PRIORITY", "Higher goes first; it may be negative"}},
          .flags = {json_flag()},
          .run = priority};
}

Command drill_command() {
  return {.name = "drill",
          .summary = "Stop and resume a running job once, to test its checkpoint",
          .positionals = {job_positional()},
          .flags = {json_flag()},
          .details = "The job goes back in line as after any stop, so on a busy cluster it may wait for its GPUs.",
          .run = drill};
}

}  // namespace allot::cli
