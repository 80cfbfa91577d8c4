#include "cli/framework/command.hpp"

#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace allot::cli {

Arguments::Arguments(Values values, std::vector<std::string> trailing)
    : values_{std::move(values)}, trailing_{std::move(trailing)} {}

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  const auto found = values_.find(name);
  ensure(found != values_.end(), "a command reads only the arguments that it declares");
  return found->second;
}

const std::string& Arguments::text(std::string_view name) const {
  ensure(has(name), "an argument that is read without a check is required");
  return all(name).back();
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  return has(name) ? std::optional{text(name)} : std::nullopt;
}

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t low, std::int64_t high) const {
  return parsed(name, [&](std::string_view text) { return parse_integer(text, low, high); });
}

std::optional<Duration> Arguments::duration(std::string_view name) const { return parsed(name, parse_duration); }

std::optional<Time> Arguments::time_or_ago(std::string_view name, const Zone& zone, Time now) const {
  return parsed(name, [&](std::string_view text) { return parse_time_or_ago(text, zone, now); });
}

std::optional<Time> Arguments::time(std::string_view name, const Zone& zone, std::optional<Time> now) const {
  return parsed(name, [&](std::string_view text) { return parse_time(text, zone, now); });
}

void Arguments::refuse(std::string_view name, std::string_view problem) {
  const bool is_positional = absl::ascii_isupper(name.front());
  throw BadInput{fmt::format("{}{}: {}", is_positional ? "" : "--", name, problem)};
}

std::string Command::usage() const {
  std::string text = "allot " + name;
  for (const Positional& positional : positionals) {
    const std::string word = positional.name + (positional.repeats ? "..." : "");
    text += positional.required ? ' ' + word : fmt::format(" [{}]", word);
  }
  bool has_more = !flags.empty();
  for (const Option& option : options) {
    if (option.required) text += fmt::format(" --{} {}", option.name, option.value);
    has_more = has_more || !option.required;
  }
  if (has_more) text += " [FLAGS]";
  if (trailing) text += trailing->required ? " -- COMMAND..." : " [-- COMMAND...]";
  return text;
}

}  // namespace allot::cli
