#include <utility>

#include <fmt/core.h>

#include "cli/jobs/job_request.hpp"

namespace allot::cli {
namespace {

int submit(const Arguments& arguments) {
  if (arguments.trailing().empty() && !arguments.has("image"))
    throw BadInput{"the command to run is missing; put it after --"};
  Json body = submission_of(arguments);
  body.update(body_of(arguments, {"array", "output"}));
  body["on_hold"] = arguments.has("hold");
  body["dry_run"] = arguments.has("dry-run");
  Client client;
  const Json answer = send_submission(client, body, arguments);
  if (arguments.has("dry-run")) {
    if (print_json(arguments, answer)) return 0;
    fmt::print("It would {}. Nothing was submitted.\n{}", answer.at("starts_now") == true ? "start now" : "wait",
               lines_of(answer.value("text", Json{})));
    say_what_a_stop_costs(answer);
    return 0;
  }
  if (!print_json(arguments, answer)) fmt::print("{}\n", text_of(answer.at("id")));
  if (answer.at("state") == "cancelled") report_end(answer);
  say_what_a_stop_costs(answer);
  say_why_it_waits(client, answer);
  return 0;
}

}  // namespace

Command submit_command() {
  std::vector<Option> options = job_options();
  options.push_back({"array", "INDEXES", "One job for each index: 0-9, 1,3,5, or 0-9%2 for two at a time"});
  options.push_back({"output", "FILE", "Append all its output to this file too; %j is the job's id, and %a its index"});
  return {
      .name = "submit",
      .summary = "Put a job in the queue, and print its id",
      .options = std::move(options),
      .flags = {{"hold", "Keep it waiting until 'allot release'"},
                {"dry-run", "Say when it would start, without submitting it"},
                json_flag()},
      .trailing = Trailing{.help = "What to run, in this directory and environment; with --image, its own by default",
                           .required = false},
      .details =
          "The team is --team, or ALLOT_TEAM, or the only one that you can submit to.\n\n"
          "  allot submit --team research/nlp --gpus 8 --min-runtime 2h --checkpoints -- python train.py\n"
          "  allot submit --gpus 1 --array 0-9%2 -- sh -c 'python sweep.py --seed $ALLOT_ARRAY_INDEX'",
      .run = submit};
}

}  // namespace allot::cli
