#include "server/api/submission_body.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/jobs/account_defaults.hpp"
#include "server/jobs/job_names.hpp"
#include "server/jobs/job_paths.hpp"

namespace allot::server {
namespace {

/// Narrower than the standard, since it goes into a header and onto sendmail's command line.
std::string parse_mail_address(std::string_view text) {
  const auto is_plain = [](char letter) { return absl::ascii_isalnum(letter) || absl::StrContains("@._+-", letter); };
  if (text.empty() || text.size() > max_name_length || !absl::ascii_isalnum(text.front()) ||
      !std::ranges::all_of(text, is_plain)) {
    throw BadInput{fmt::format("{} is not one mail address, such as name@example.org", in_quotes(text))};
  }
  return std::string{text};
}

int parse_umask(std::string_view text) {
  unsigned mask = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), mask, 8);
  if (error == std::errc{} && end == text.end() && mask <= 0777) return static_cast<int>(mask);
  throw BadInput{fmt::format(R"({} is not a umask; write it in octal, such as "077")", in_quotes(text))};
}

JobCommand read_command(const Fields& body, const std::string& account) {
  JobCommand command{.arguments = body.list("command"),
                     .input = body.parsed("input", parse_named<Input>).value_or(Input::none),
                     .terminal = read_terminal_size(body),
                     .image = body.text("image").value_or(""),
                     .checkpoint_dir = body.parsed("checkpoint_dir", parse_job_path).value_or(""),
                     .umask = body.parsed("umask", parse_umask),
                     .output = body.parsed("output", parse_job_path).value_or(""),
                     .logs_terminal = body.is_set("log_terminal")};
  if (body.has("array") && body.has("checkpoint_dir") && !is_for_one_job(command.checkpoint_dir)) {
    Fields::refuse("checkpoint_dir",
                   "one job's save would pass for all the array's; put %a in it, for each job's index");
  }
  if (body.has("output") && command.input == Input::terminal) {
    Fields::refuse("output", "a job with a terminal writes to that; ask for a log of the terminal instead");
  }
  // An image brings its own program, directory and environment.
  const bool has_image = !command.image.empty();
  if (body.has("directory") || !has_image)
    command.directory = body.has("directory") ? body.required("directory") : home_directory(account);
  if (body.has("environment") || !has_image)
    command.environment = body.has("environment") ? body.map("environment") : plain_environment(account);
  if (command.arguments.empty() ? !has_image : command.arguments.front().empty()) {
    Fields::refuse("command", R"(give the program and its arguments, such as ["python", "train.py"])");
  }
  if (body.has("directory") && !command.directory.starts_with('/'))
    Fields::refuse("directory", "give an absolute path");
  for (const auto& [name, value] : command.environment) {
    if (name.empty() || name.find('=') != std::string::npos) {
      Fields::refuse("environment", fmt::format("{} cannot be a variable's name", in_quotes(name)));
    }
  }
  return command;
}

std::vector<JobId> read_dependencies(const Fields& body, Scheduler& scheduler) {
  const std::vector<std::string> names = body.list("after");
  std::set<JobId> ids;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    std::vector<JobId> jobs;
    try {
      jobs = find_jobs(scheduler, name).ids(scheduler.store());
    } catch (const NotSeenYet& absence) {
      throw NotSeenYet{fmt::format("after: {}", absence.what())};
    } catch (const BadInput& mistake) {
      Fields::refuse("after", mistake.what());
    }
    ids.insert(jobs.begin(), jobs.end());
  }
  return {ids.begin(), ids.end()};
}

}  // namespace

std::vector<std::string_view> submission_keys() {
  std::vector<std::string_view> keys{"command", "directory",      "environment", "input",   "rows",        "columns",
                                     "after",   "array",          "retries",     "on_hold", "dry_run",     "mail",
                                     "image",   "checkpoint_dir", "umask",       "output",  "log_terminal"};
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

Submission read_submission(const Fields& body, Scheduler& scheduler, const std::string& account) {
  if (!body.has("gpus")) Fields::refuse("gpus", "say how many the job needs; 0 is allowed");
  Submission submission{.command = read_command(body, account),
                        .retries = static_cast<int>(body.integer("retries", 0, max_retries).value_or(0)),
                        .on_hold = body.is_set("on_hold"),
                        .array = body.parsed("array", parse_array),
                        .account = account,
                        .mail = body.parsed("mail", parse_mail_address).value_or("")};
  const TimeContext times{.zone = scheduler.policy().zone, .now = scheduler.now()};
  for (const JobField& field : job_fields()) {
    const std::optional<std::string> text = body.text(field.name);
    if (text) Fields::blame(field.name, [&] { field.set(submission.request, *text, times); });
  }
  submission.request.after = read_dependencies(body, scheduler);
  return submission;
}

}  // namespace allot::server
