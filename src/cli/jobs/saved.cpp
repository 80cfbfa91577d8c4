#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

int report_saved(const Arguments& arguments) {
  const std::optional<std::string> own_job = os::variable("ALLOT_JOB_ID");
  const std::optional<std::string> job = arguments.has("ID") ? arguments.find("ID") : own_job;
  if (!job) throw BadInput{"name the job; only inside one can the id be left out"};
  Json body = body_of(arguments, {"run"});
  // So that what is left of an earlier run cannot speak for the present one.
  if (const auto run = os::variable("ALLOT_RUN_NUMBER"); run && job == own_job) body.emplace("run", *run);
  const Json answer = Client{}.send("POST", job_path(*job) + "/saved", body);
  if (!print_json(arguments, answer) && answer.at("counted") == false) {
    fmt::print(stderr, "allot: the save changes nothing: {}\n", text_of(answer.at("message")));
  }
  return 0;
}

}  // namespace

Command saved_command() {
  return {.name = "saved",
          .summary = "Say that a job has saved its work, and can resume from here",
          .positionals = {{.name = "ID", .help = "The job; inside one, that one by default", .required = false}},
          .options = {{"run", "N", "The run that saved; inside a job, its own by default"}},
          .flags = {json_flag()},
          .details = "Inside a job, touching the file $ALLOT_SAVED says the same, and works while the server is down.",
          .run = report_saved};
}

}  // namespace allot::cli
