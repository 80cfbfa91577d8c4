#include "server/submission_body.hpp"

#include <filesystem>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/process.hpp"
#include "server/job_names.hpp"

namespace allot::server {
namespace {

/// For a request that brings none: enough to find programs, and nothing that could be a secret.
Environment plain_environment() {
  Environment environment;
  for (const char* name : {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"}) {
    if (const std::optional<std::string> value = os::variable(name)) environment[name] = *value;
  }
  return environment;
}

std::string home_directory() {
  const std::filesystem::path home = os::variable("HOME").value_or("/");
  std::error_code ignored;
  return home.is_absolute() && is_directory(home, ignored) ? home.string() : "/";
}

JobCommand read_command(const Fields& body) {
  JobCommand command{.arguments = body.list("command"),
                     .directory = body.text("directory").value_or(home_directory()),
                     .environment = body.has("environment") ? body.map("environment") : plain_environment(),
                     .input = body.parsed("input", parse_named<Input>).value_or(Input::none),
                     .terminal = read_terminal_size(body)};
  if (command.arguments.empty() || command.arguments.front().empty()) {
    Fields::refuse("command", R"(give the program and its arguments, such as ["python", "train.py"])");
  }
  if (!command.directory.starts_with('/')) Fields::refuse("directory", "give an absolute path");
  for (const auto& [name, value] : command.environment) {
    if (name.empty() || name.find('=') != std::string::npos) {
      Fields::refuse("environment", fmt::format("{} cannot be a variable's name", in_quotes(name)));
    }
  }
  return command;
}

std::vector<JobId> read_dependencies(const Fields& body, const Store& store) {
  const std::vector<std::string> names = body.list("after");
  std::set<JobId> ids;
  try {
    for (const std::string& name : std::set(names.begin(), names.end())) {
      for (const JobRecord& record : find_jobs(store, name)) ids.insert(record.job.id);
    }
  } catch (const NotFound& mistake) {
    Fields::refuse("after", mistake.what());
  }
  return {ids.begin(), ids.end()};
}

}  // namespace

std::vector<std::string_view> submission_keys() {
  std::vector<std::string_view> keys{"command", "directory", "environment", "input",   "rows",   "columns",
                                     "after",   "array",     "retries",     "on_hold", "dry_run"};
  for (const JobField& field : job_fields()) {
    if (field.name != "user") keys.push_back(field.name);  // A job belongs to its caller.
  }
  return keys;
}

TerminalSize read_terminal_size(const Fields& body) {
  const auto read = [&](std::string_view key, std::uint16_t usual) {
    return static_cast<std::uint16_t>(body.integer(key, 0, std::numeric_limits<std::uint16_t>::max()).value_or(usual));
  };
  return {.rows = read("rows", TerminalSize{}.rows), .columns = read("columns", TerminalSize{}.columns)};
}

Submission read_submission(const Fields& body, Scheduler& scheduler) {
  if (!body.has("gpus")) Fields::refuse("gpus", "say how many the job needs; 0 is allowed");
  Submission submission{.command = read_command(body),
                        .retries = static_cast<int>(body.integer("retries", 0, max_retries).value_or(0)),
                        .on_hold = body.is_set("on_hold"),
                        .array = body.parsed("array", parse_array)};
  const TimeContext times{.zone = scheduler.engine().policy().zone, .now = scheduler.now()};
  for (const JobField& field : job_fields()) {
    const std::optional<std::string> text = body.text(field.name);
    try {
      if (text) field.set(submission.request, *text, times);
    } catch (const BadInput& mistake) {
      Fields::refuse(field.name, mistake.what());
    }
  }
  submission.request.after = read_dependencies(body, scheduler.store());
  return submission;
}

}  // namespace allot::server
