#include "cli/flags.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "cli/help.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

std::string spellings(const std::string& name, char letter) {
  return letter == 0 ? "--" + name : fmt::format("-{},--{}", letter, name);
}

/// CLI11 only splits the words. What is missing, doubled or unknown is judged here, so that the message has the fix.
void declare(const Command& command, CLI::App& app) {
  app.allow_extras();
  for (const Option& option : command.options) {
    app.add_option(spellings(option.name, option.letter))->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  for (const Flag& flag : command.flags) app.add_flag(spellings(flag.name, flag.letter))->disable_flag_override();
}

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word.front() == '-' && !absl::ascii_isdigit(word[1]);
}

bool is_bool(std::string_view word) {
  try {
    parse_bool(word);
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

[[noreturn]] void refuse_flag(const Command& command, std::string_view word) {
  std::vector<std::string> known{"--help"};
  for (const Option& option : command.options) known.push_back("--" + option.name);
  for (const Flag& flag : command.flags) known.push_back("--" + flag.name);
  const std::string_view name = word.substr(0, word.find('='));
  throw BadInput{fmt::format("unknown flag {} for allot {}; {}", in_quotes(name), command.name, suggest(name, known))};
}

[[noreturn]] void refuse_usage(const Command& command, std::string_view problem) {
  throw BadInput{fmt::format("{}\nusage: {}", problem, usage(command))};
}

/// The words that no flag took. The first one too many ends the search, since the flags after it may be a job's own.
void read_positionals(const Command& command, const std::vector<std::string>& words, std::size_t before_dashes,
                      Arguments::Values& values) {
  for (const Positional& positional : command.positionals) values[positional.name];
  auto next = command.positionals.begin();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i < before_dashes && looks_like_flag(words[i])) refuse_flag(command, words[i]);
    if (next == command.positionals.end()) {
      refuse_usage(command, fmt::format("unexpected {}{}", in_quotes(words[i]),
                                        command.trailing ? "; put -- before the command to run" : ""));
    }
    values[next->name].push_back(words[i]);
    if (!next->repeats) ++next;
  }
}

/// Without a `--`, the next word is more likely the start of a command, and the refusal should be about that.
std::vector<std::string> with_bare_values(const Command& command, std::vector<std::string> words, bool has_dashes) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto is_it = [&](const Option& option) { return !option.if_bare.empty() && words[i] == "--" + option.name; };
    const auto option = std::ranges::find_if(command.options, is_it);
    if (option == command.options.end()) continue;
    const bool has_value =
        i + 1 < words.size() && !looks_like_flag(words[i + 1]) && (has_dashes || is_bool(words[i + 1]));
    if (!has_value) words[i] += '=' + option->if_bare;
  }
  return words;
}

/// CLI11 would take the next flag for the value.
void check_values_follow(const Command& command, std::span<const std::string> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("--") || (i + 1 < words.size() && !words[i + 1].starts_with("--"))) continue;
    const auto option = std::ranges::find(command.options, words[i].substr(2), &Option::name);
    if (option == command.options.end()) continue;
    refuse_usage(command, fmt::format("--{} needs a value, {}", option->name, option->value));
  }
}

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Option& option : command.options) {
    const std::vector<std::string>& given = arguments.all(option.name);
    if (given.size() > 1 && !option.repeats) Arguments::refuse(option.name, "given twice; keep one");
    if (given.empty() && option.required) refuse_usage(command, fmt::format("--{} is missing", option.name));
  }
  for (const Positional& positional : command.positionals) {
    if (positional.required && !arguments.has(positional.name)) refuse_usage(command, positional.name + " is missing");
  }
  if (command.trailing && command.trailing->required && arguments.trailing().empty()) {
    refuse_usage(command, "the command to run is missing; put it after --");
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> after_dashes{dashes == words.end() ? dashes : dashes + 1, words.end()};
  const std::vector<std::string> own = with_bare_values(command, {words.begin(), dashes}, dashes != words.end());
  check_values_follow(command, own);
  CLI::App app;
  declare(command, app);
  try {
    app.parse(std::vector<std::string>{own.rbegin(), own.rend()});
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }

  Arguments::Values values;
  for (const Option& option : command.options) values[option.name] = app.get_option("--" + option.name)->results();
  for (const Flag& flag : command.flags) values[flag.name] = app.get_option("--" + flag.name)->results();
  std::vector<std::string> rest = app.remaining();
  const std::size_t before_dashes = rest.size();
  if (!command.trailing) std::ranges::move(std::exchange(after_dashes, {}), std::back_inserter(rest));
  read_positionals(command, rest, before_dashes, values);
  Arguments arguments{std::move(values), std::move(after_dashes)};
  check_counts(command, arguments);
  return arguments;
}

}  // namespace allot::cli
