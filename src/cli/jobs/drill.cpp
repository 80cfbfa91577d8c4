#include <algorithm>
#include <csignal>

#include <fmt/core.h>

#include "cli/admin/stakes.hpp"

namespace allot::cli {
namespace {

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
    fmt::print("It is back in the queue; 'allot why {}' says when it will be resumed.\n", label);
  } else {
    fmt::print("It will not be resumed: its state is {}.\n", text_of(job.at("state")));
  }
}

void report_cost(const Json& job, const Json& stakes) {
  const Duration loss = stakes.empty() ? Duration{} : duration_of(stakes.front().at("loss"));
  fmt::print("A drill would cost job {} {} work{}. Nothing was stopped.\n", text_of(job.at("label")),
             stakes.empty() ? "no" : roughly(std::chrono::ceil<std::chrono::seconds>(loss)) + " of",
             !stakes.empty() && stakes.front().at("waits") == true ? ", so it needs --force" : "");
}

int drill(const Arguments& arguments) {
  Client client;
  client.outlast_restarts();
  const std::string path = job_path(arguments.text("ID"));
  Json job = client.get(path);
  const Json answer = client.send("POST", path + "/drill", with_consent(Json::object(), arguments));
  if (arguments.has("dry-run")) {
    if (!print_json(arguments, answer)) report_cost(job, answer.at("at_stake"));
    return 0;
  }
  fmt::print(stderr, "Job {} is sent SIGTERM, and has {} to exit.\n", text_of(job.at("label")),
             to_string(duration_of(job.at("grace"))));
  const std::size_t drilled = std::max<std::size_t>(job.at("runs").size(), 1) - 1;
  while (job.at("runs").size() <= drilled || job.at("runs").at(drilled).at("end").is_null()) {
    job = client.get(path, {{"while", "stopping"}, {"wait", "30"}});
  }
  if (!print_json(arguments, job)) report_drill(job, job.at("runs").at(drilled));
  return 0;
}

}  // namespace

Command drill_command() {
  return {.name = "drill",
          .summary = "Stop and resume a running job once, to test its checkpoint",
          .positionals = {job_positional()},
          .flags = order_flags("For an administrator: even if it costs another user work"),
          .details = "The job goes back in the queue as after any stop, so on a busy cluster it may wait for its GPUs.",
          .run = drill};
}

}  // namespace allot::cli
