#include <csignal>

#include <fmt/core.h>

#include "cli/jobs/job_request.hpp"
#include "cli/jobs/srun.hpp"
#include "client/attachment.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

/// How much of what a job has already written `allot attach` shows.
constexpr std::int64_t recent_output_bytes = 4096;

int stay_with(Client& client, const Json& job, std::int64_t offset, const Arguments& arguments) {
  const std::string label = text_of(job.at("label"));
  const Input input = named<Input>(text_of(job.at("input"))).value_or(Input::none);
  const auto output = arguments.has("json") ? client::Screen::standard_error : client::Screen::standard_output;
  const client::Parting parting = client::attach(client, label, input, offset, output);
  if (parting == client::Parting::detached) {
    fmt::print(stderr,
               "\nallot: detached from job {0}; 'allot attach {0}' comes back, and 'allot cancel {0}' ends it\n",
               label);
    print_json(arguments, job);
    return 1;
  }
  const Json ended = client.get(job_path(label));
  print_json(arguments, ended);
  return report_end(ended);
}

int run(const Arguments& arguments) {
  Json body = submission_of(arguments);
  if (!body.contains("class")) body["class"] = name_of(WorkloadClass::interactive);
  if (arguments.trailing().empty()) body["command"].push_back(os::variable("SHELL").value_or("/bin/sh"));
  const std::optional<TerminalSize> terminal = client::own_terminal();
  Client client;
  if (client.get("/backend").at("name") == "slurm") return become_srun(client, body, arguments, terminal.has_value());
  body["input"] = name_of(terminal ? Input::terminal : Input::pipe);
  if (terminal) body.update({{"rows", terminal->rows}, {"columns", terminal->columns}});
  if (arguments.has("log")) body["log_terminal"] = true;
  // From here on, Ctrl-C waits for the attachment, which cancels the job rather than leaving it behind.
  const os::Signals deferred{SIGINT};
  const Json job = send_submission(client, body, arguments);
  say_what_a_stop_costs(job);
  say_why_it_waits(client, job);
  if (terminal) fmt::print(stderr, "allot: attached to job {}; Ctrl-] detaches\n", text_of(job.at("id")));
  return stay_with(client, job, 0, arguments);
}

int attach(const Arguments& arguments) {
  Client client;
  const Json job = client.get(job_path(arguments.text("ID")));
  if (!job.at("outside").is_null() && client.get("/backend").at("name") == "slurm") {
    throw BadInput{fmt::format("job {0} is Slurm's; 'srun --jobid {0} --overlap --pty bash' opens a shell in it",
                               text_of(job.at("outside")))};
  }
  if (job.at("input") == "none") {
    throw BadInput{fmt::format(
        "job {0} was not started by 'allot run', so it takes no input; 'allot logs -f {0}' follows its output",
        text_of(job.at("label")))};
  }
  say_why_it_waits(client, job);
  return stay_with(client, job, -recent_output_bytes, arguments);
}

Flag json_at_end() { return {"json", "Print the job as JSON at the end; its output then goes to standard error"}; }

}  // namespace

Commands run_commands() {
  return listed(
      {{.name = "run",
        .summary = "Run a job attached to this terminal",
        .options = job_options(),
        .flags = {{"log", "Keep all that the terminal shows, for you and for administrators to read"}, json_at_end()},
        .trailing = Trailing{.help = "What to run; your shell by default", .required = false},
        .details = "Its class is interactive unless you name another. "
                   "Ctrl-C cancels it, unless its program takes the key, as\n"
                   "a shell does. After Ctrl-] or a lost connection it goes on, and 'allot attach' comes back to it.\n"
                   "On Slurm it is an srun, which ends with its terminal.",
        .run = run},
       {.name = "attach",
        .summary = "Come back to a job that 'allot run' started",
        .positionals = {job_positional()},
        .flags = {json_at_end()},
        .run = attach}});
}

}  // namespace allot::cli
