#include "cli/help.hpp"

#include <fmt/core.h>

#include "formats/table.hpp"

namespace allot::cli {
namespace {

std::string spelling(const std::string& name, char letter) {
  return letter == 0 ? "--" + name : fmt::format("-{}, --{}", letter, name);
}

}  // namespace

std::string usage(const Command& command) {
  std::string text = "allot " + command.name;
  for (const Positional& positional : command.positionals) {
    const std::string word = positional.name + (positional.repeats ? "..." : "");
    text += positional.required ? ' ' + word : fmt::format(" [{}]", word);
  }
  bool has_more = !command.flags.empty();
  for (const Option& option : command.options) {
    if (option.required) text += fmt::format(" --{} {}", option.name, option.value);
    has_more = has_more || !option.required;
  }
  if (has_more) text += " [FLAGS]";
  if (command.trailing) text += command.trailing->required ? " -- COMMAND..." : " [-- COMMAND...]";
  return text;
}

std::vector<Parameter> parameters(const Command& command) {
  std::vector<Parameter> all;
  all.reserve(command.positionals.size() + 1 + command.options.size() + command.flags.size());
  for (const Positional& positional : command.positionals) all.push_back({positional.name, positional.help});
  if (command.trailing) all.push_back({"COMMAND...", command.trailing->help});
  for (const Option& option : command.options) {
    const std::string value = option.if_bare.empty() ? option.value : '[' + option.value + ']';
    all.push_back({spelling(option.name, option.letter) + ' ' + value, option.help});
  }
  for (const Flag& flag : command.flags) all.push_back({spelling(flag.name, flag.letter), flag.help});
  return all;
}

std::string command_help(const Command& command) {
  Table table;
  for (const Parameter& parameter : parameters(command)) table.add({"", parameter.spelling, parameter.help});
  table.add({"", spelling("help", 'h'), "Show this help"});
  std::string text = fmt::format("{}.\n\nusage: {}\n\n{}", command.summary, usage(command), table.render());
  if (!command.details.empty()) text += '\n' + command.details + (command.details.ends_with('\n') ? "" : "\n");
  return text;
}

std::string overview(std::span<const Command> commands, std::string_view group) {
  const std::string prefix = group.empty() ? "" : fmt::format("{} ", group);
  Table table;
  for (const Command& command : commands) {
    if (!command.hidden && command.name.starts_with(prefix)) table.add({"", command.name, command.summary});
  }
  return fmt::format(
      "allot shares a GPU cluster by a written policy.\n\nusage: allot {}COMMAND [FLAGS]\n\n{}\n"
      "'allot COMMAND --help' explains a command, and 'allot --version' gives the version.\n",
      prefix, table.render());
}

}  // namespace allot::cli
