#include <csignal>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "cli/answers.hpp"
#include "client/attachment.hpp"
#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

/// How much of what a job has already written `allot attach` shows.
constexpr std::int64_t recent_output_bytes = 4096;

bool is_a_flag(const JobField& field) { return field.name != "user"; }

std::vector<Option> job_options() {
  std::vector<Option> options;
  for (const JobField& field : job_fields()) {
    if (!is_a_flag(field)) continue;
    options.push_back({.name = field.flag(),
                       .value = std::string{field.value},
                       .help = std::string{field.help},
                       .required = field.name == "gpus"});
  }
  options.push_back(
      {.name = "after", .value = "ID,...", .help = "Start once these jobs or arrays have finished", .repeats = true});
  options.push_back({"retries", "N", "Run it again, up to this many times, if it fails"});
  return options;
}

bool is_utf8(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
         Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json submitters_environment() {
  Json environment = Json::object();
  for (const auto& [name, value] : os::environment()) {
    // The token would be stored with the job, and the address is of no use without it.
    if (name == "ALLOT_TOKEN" || name == "ALLOT_URL") continue;
    if (is_utf8(name) && is_utf8(value)) {
      environment[name] = value;
    } else {
      fmt::print(stderr, "allot: the job will not have the variable {}, which is not UTF-8\n", printable(name));
    }
  }
  return environment;
}

Json submission_of(const Arguments& arguments) {
  Json body = body_of(arguments, {"retries"});
  if (const std::optional<std::string> team = os::variable("ALLOT_TEAM")) body["team"] = *team;
  for (const JobField& field : job_fields()) {
    if (!is_a_flag(field)) continue;
    // Read here only so that a mistake names the flag. The server reads it for good, in the policy's time zone.
    const auto checked = arguments.parsed(field.flag(), [&](std::string_view text) {
      JobRequest scratch;
      field.set(scratch, text, {.now = os::now()});
      return std::string{text};
    });
    if (checked) body[std::string{field.name}] = *checked;
  }
  for (const std::string& list : arguments.all("after")) {
    std::istringstream ids{list + ','};
    for (std::string id; std::getline(ids, id, ',');) body["after"].push_back(id);
  }
  body["command"] = arguments.trailing();
  body["directory"] = std::filesystem::current_path().string();
  body["environment"] = submitters_environment();
  return body;
}

/// The job is on disk by now, so a failure to explain it must not look like a failure to submit it.
void say_why_it_waits(Client& client, const Json& job) {
  if (job.at("state") != "waiting") return;
  try {
    const Json why = client.get(job_path(text_of(job.at("label"))) + "/why");
    if (why.at("state") == "waiting")
      fmt::print(stderr, "Job {} is waiting.\n{}", text_of(why.at("label")), lines_of(why.at("text")));
  } catch (const std::exception& error) {
    fmt::print(stderr, "Job {} is waiting; {}\n", text_of(job.at("label")), printable(error.what()));
  }
}

int submit(const Arguments& arguments) {
  Json body = submission_of(arguments);
  body.update(body_of(arguments, {"array"}));
  body["on_hold"] = arguments.has("hold");
  body["dry_run"] = arguments.has("dry-run");
  Client client;
  const Json answer = client.send("POST", "/jobs", body);
  if (arguments.has("dry-run")) {
    if (print_json(arguments, answer)) return 0;
    fmt::print("It would {}. Nothing was submitted.\n{}", answer.at("starts_now") == true ? "start now" : "wait",
               lines_of(answer.value("text", Json{})));
    return 0;
  }
  if (!print_json(arguments, answer)) fmt::print("{}\n", text_of(answer.at("id")));
  if (answer.at("state") == "cancelled") report_end(answer);
  say_why_it_waits(client, answer);
  return 0;
}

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
  if (!body.contains("class")) body["class"] = name_of(JobClass::interactive);
  if (arguments.trailing().empty()) body["command"].push_back(os::variable("SHELL").value_or("/bin/sh"));
  const std::optional<TerminalSize> terminal = client::own_terminal();
  body["input"] = name_of(terminal ? Input::terminal : Input::pipe);
  if (terminal) body.update({{"rows", terminal->rows}, {"columns", terminal->columns}});
  Client client;
  // From here on, Ctrl-C waits for the attachment, which cancels the job rather than leaving it behind.
  const os::Signals deferred{SIGINT};
  const Json job = client.send("POST", "/jobs", body);
  say_why_it_waits(client, job);
  if (terminal) fmt::print(stderr, "allot: attached to job {}; Ctrl-] detaches\n", text_of(job.at("id")));
  return stay_with(client, job, 0, arguments);
}

int attach(const Arguments& arguments) {
  Client client;
  const Json job = client.get(job_path(arguments.text("ID")));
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

Command submit_command() {
  std::vector<Option> options = job_options();
  options.push_back({"array", "INDEXES", "One job for each index: 0-9, 1,3,5, or 0-9%2 for two at a time"});
  return {.name = "submit",
          .summary = "Put a job in line, and print its id",
          .options = options,
          .flags = {{"hold", "Keep it waiting until 'allot release'"},
                    {"dry-run", "Say when it would start, without submitting it"},
                    json_flag()},
          .trailing = Trailing{.help = "What to run, in this directory and environment"},
          .details =
              "The team is --team, or ALLOT_TEAM, or the only one that you can submit to.\n\n"
              "  allot submit --team research/nlp --gpus 8 --min-runtime 2h -- python train.py\n"
              "  allot submit --gpus 1 --array 0-9%2 -- sh -c 'python sweep.py --seed $ALLOT_ARRAY_INDEX'",
          .run = submit};
}

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a job attached to this terminal",
      .options = job_options(),
      .flags = {json_at_end()},
      .trailing = Trailing{.help = "What to run; your shell by default", .required = false},
      .details =
          "Its class is interactive unless you name another. Ctrl-C cancels it, unless its program takes the key, as\n"
          "a shell does. After Ctrl-] or a lost connection it goes on, and 'allot attach' comes back to it.",
      .run = run};
}

Command attach_command() {
  return {.name = "attach",
          .summary = "Come back to a job that 'allot run' started",
          .positionals = {job_positional()},
          .flags = {json_at_end()},
          .run = attach};
}

}  // namespace allot::cli
