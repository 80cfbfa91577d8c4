#include "cli/framework/answers.hpp"

#include <algorithm>
#include <sstream>
#include <tuple>

#include <fmt/core.h>

#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::cli {

Flag json_flag() { return {"json", "Print the answer as JSON"}; }

Positional job_positional() { return {"ID", "The job: 12, or 12_3 for a job of an array. Slurm's id will do"}; }

Positional jobs_positional() {
  return {.name = "ID",
          .help = "The jobs. An array's id stands for all its jobs, and 12_3 for one. Slurm's ids will do",
          .repeats = true};
}

Json body_of(const Arguments& arguments, std::initializer_list<std::string_view> options) {
  Json body = Json::object();
  for (const std::string_view option : options) {
    std::string key{option};
    std::ranges::replace(key, '-', '_');
    if (arguments.has(option)) body[key] = arguments.text(option);
  }
  return body;
}

std::string parse_since(std::string_view text) {
  const Time now = os::now();
  const Time time = parse_time_or_ago(text, Zone{}, now);
  const bool is_relative = time != parse_time_or_ago(text, Zone{}, now + std::chrono::seconds{1});
  return is_relative ? format_seconds(time) : std::string{text};
}

client::Query query_of(const Arguments& arguments, std::initializer_list<const char*> options,
                       std::initializer_list<const char*> times) {
  client::Query query;
  for (const char* option : options) {
    if (arguments.has(option)) query[option] = arguments.text(option);
  }
  for (const char* option : times) {
    if (const auto time = arguments.parsed(option, parse_since)) query[option] = *time;
  }
  return query;
}

void require_unit(std::string_view kind, std::string_view text) {
  text = trim(text);
  if (kind != "DURATION" && (kind != "TIME" || !text.starts_with('+'))) return;
  Scanner scan{text.substr(text.starts_with('+') ? 1 : 0)};
  if (const std::optional<double> count = scan.number(); count && *count != 0 && scan.done()) {
    throw BadInput{fmt::format("{0} has no unit; write {1}s, {1}m or {1}h", in_quotes(text), text)};
  }
}

Json schedule_of(const Arguments& arguments) {
  for (const std::string_view name : {"from", "until", "for"}) {
    std::ignore = arguments.parsed(name, [&](std::string_view text) {
      require_unit(name == "for" ? "DURATION" : "TIME", text);
      return text;
    });
  }
  return body_of(arguments, {"from", "until", "for"});
}

bool print_json(const Arguments& arguments, const Json& value) {
  if (arguments.has("json")) fmt::print("{}\n", value.dump(2, ' ', true, Json::error_handler_t::replace));
  return arguments.has("json");
}

std::string text_of(const Json& value) {
  if (value.is_null()) return "-";
  return value.is_string() ? printable(value.get<std::string>()) : value.dump();
}

std::string list_of(const Json& values) {
  std::string text;
  for (const Json& value : values) text += (text.empty() ? "" : ", ") + text_of(value);
  return text;
}

std::string lines_of(const Json& text) {
  std::string safe;
  std::istringstream lines{text.is_string() ? text.get<std::string>() : ""};
  for (std::string line; std::getline(lines, line);) safe += printable(line) + '\n';
  return safe;
}

std::string count_of(const Json& count, std::string_view noun) {
  return fmt::format("{} {}{}", text_of(count), noun, count == 1 ? "" : "s");
}

std::string memory_in(const Json& bytes) { return bytes.is_null() ? "-" : format_memory(bytes.get<Bytes>()); }

std::string percent_in(const Json& ratio, int decimals) {
  return ratio.is_null() ? "unknown" : fmt::format("{:.{}f}%", 100 * ratio.get<double>(), decimals);
}

Duration duration_of(const Json& seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>{seconds.get<double>()});
}

Time time_of(const Json& seconds) { return Time{duration_of(seconds)}; }

std::string clock_time_of(const Json& seconds, const Zone& zone) {
  return zone.format(std::chrono::floor<std::chrono::seconds>(time_of(seconds)));
}

std::string moment_of(const Json& seconds, const Zone& zone) {
  if (seconds.is_null()) return "-";
  const Time time = time_of(seconds);
  const auto ahead = std::chrono::round<std::chrono::seconds>(time - os::now());
  std::string distance = "now";
  if (ahead.count() != 0) distance = ahead.count() > 0 ? "in " + roughly(ahead) : roughly(-ahead) + " ago";
  return fmt::format("{} ({})", clock_time_of(seconds, zone), distance);
}

std::string mentions_in_words(const Json& mentions) {
  std::string lines;
  for (const Json& mention : mentions) lines += "Exception " + text_of(mention.at("text")) + ".\n";
  return lines;
}

std::string name_of_job(const Json& job) {
  const Json outside = job.value("outside", Json{});
  // A name in Kubernetes begins with its namespace.
  const bool is_slurms = outside.is_string() && text_of(outside).find('/') == std::string::npos;
  return is_slurms ? "slurm:" + text_of(outside) : text_of(job.at("label"));
}

bool failed_by_itself(const Json& job) {
  return job.at("state") == "failed" && job.at("runs").back().at("outcome") != "node-failed";
}

int report_end(const Json& job) {
  if (job.at("state") == "finished") return 0;
  const std::string message = job.at("message").is_null() ? "" : ": " + text_of(job.at("message"));
  if (!failed_by_itself(job)) fmt::print(stderr, "allot: job {} did not finish{}\n", name_of_job(job), message);
  const Json& code = job.at("exit_code");
  return code.is_null() || code == 0 ? 1 : code.get<int>();
}

}  // namespace allot::cli
