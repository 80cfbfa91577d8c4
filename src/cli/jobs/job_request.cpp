#include "cli/jobs/job_request.hpp"

#include <filesystem>
#include <sstream>

#include <fmt/core.h>
#include <sys/stat.h>

#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

bool is_a_flag(const JobField& field) { return field.name != "user"; }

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

mode_t submitters_umask() {
  const mode_t mask = ::umask(S_IRWXG | S_IRWXO);
  ::umask(mask);
  return mask;
}

}  // namespace

std::vector<Option> job_options() {
  std::vector<Option> options;
  for (const JobField& field : job_fields()) {
    if (!is_a_flag(field)) continue;
    options.push_back({.name = field.flag(),
                       .value = std::string{field.value},
                       .help = std::string{field.help},
                       .required = field.name == "gpus",
                       .if_bare = field.name == "checkpoints" ? "true" : ""});
  }
  options.push_back(
      {"checkpoint-dir", "DIR", "Take each new file there, once it is complete, for a save; %j is the job's id"});
  options.push_back(
      {.name = "after", .value = "ID,...", .help = "Start once these jobs or arrays have finished", .repeats = true});
  options.push_back({"image", "IMAGE", "On Kubernetes: run it in this container, with none of your environment"});
  options.push_back(
      {.name = "env", .value = "NAME[=VALUE]", .help = "Set a variable, or pass yours on", .repeats = true});
  options.push_back({"retries", "N", "Run it again, up to this many times, if it fails"});
  options.push_back({"mail", "ADDRESS", "Send mail there when it is idle, is stopped or ends"});
  options.push_back({"idempotency-key", "KEY", "Submit it only once, however often this is run with that key"});
  return options;
}

Json submission_of(const Arguments& arguments) {
  Json body = body_of(arguments, {"retries", "mail", "image", "checkpoint-dir"});
  if (const std::optional<std::string> team = os::variable("ALLOT_TEAM")) body["team"] = *team;
  for (const JobField& field : job_fields()) {
    if (!is_a_flag(field)) continue;
    // Read here only so that a mistake names the flag. The server reads it for good, in the policy's time zone.
    const auto checked = arguments.parsed(field.flag(), [&](std::string_view text) {
      require_unit(field.value, text);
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
  if (!arguments.has("image")) body["directory"] = std::filesystem::current_path().string();
  if (!arguments.has("image")) body["umask"] = fmt::format("{:03o}", submitters_umask());
  body["environment"] = arguments.has("image") ? Json::object() : submitters_environment();
  for (const std::string& setting : arguments.all("env")) {
    const std::size_t equals = setting.find('=');
    const std::optional<std::string> value =
        equals == std::string::npos ? os::variable(setting.c_str()) : setting.substr(equals + 1);
    if (!value) Arguments::refuse("env", fmt::format("you have no variable {}; write NAME=VALUE", in_quotes(setting)));
    body["environment"][setting.substr(0, equals)] = *value;
  }
  return body;
}

Json send_submission(Client& client, const Json& body, const Arguments& arguments) {
  return client.post_once("/jobs", body, arguments.parsed("idempotency-key", parse_name).value_or(""));
}

void say_what_a_stop_costs(const Json& job) {
  if (!job.value("stop_cost", Json{}).is_null()) fmt::print(stderr, "{}\n", text_of(job.at("stop_cost")));
}

// The job is on disk by now, so a failure to explain it must not look like a failure to submit it.
void say_why_it_waits(Client& client, const Json& job) {
  if (job.at("state") != "waiting") return;
  try {
    const Json why = client.get(job_path(text_of(job.at("label"))) + "/why", {{"quick", "true"}});
    if (why.at("state") == "waiting")
      fmt::print(stderr, "Job {} is waiting.\n{}", text_of(why.at("label")), lines_of(why.at("text")));
  } catch (const std::exception& error) {
    fmt::print(stderr, "Job {} is waiting; {}\n", text_of(job.at("label")), printable(error.what()));
  }
}

}  // namespace allot::cli
