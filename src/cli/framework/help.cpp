#include "cli/framework/help.hpp"

#include <fmt/core.h>

namespace allot::cli {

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

std::string placeholder(const Option& option) {
  return option.if_bare.empty() ? option.value : '[' + option.value + ']';
}

}  // namespace allot::cli
