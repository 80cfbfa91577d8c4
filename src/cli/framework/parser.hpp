// Reads the command line, and writes its help, with CLI11. Flags are declared as command.hpp says.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "cli/framework/command.hpp"

namespace allot::cli {

struct CommandCall {
  const Command* command = nullptr;
  Arguments arguments;
};

/// Help, or the version.
struct HelpText {
  std::string text;
  bool was_asked_for = true;  ///< Or else the words stop short of naming a command.
};

/// `words` follow the program's name. Throws BadInput if they are wrong.
std::variant<CommandCall, HelpText> parse_command_line(std::span<const Command> commands,
                                                       std::span<const std::string> words);

}  // namespace allot::cli
