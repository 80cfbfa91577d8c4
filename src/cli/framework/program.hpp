// Finds the command, runs it, and turns its errors into an exit status.
#pragma once

#include <span>
#include <string>

#include "cli/framework/command.hpp"

namespace allot::cli {

/// `all_commands`, or only the one that `words` ask for, if scripts run that by the thousand.
Commands commands_for(std::span<const std::string> words);

/// Runs the command that `words` (the command line after the program's name) asks for, and returns the exit status.
int run_program(std::span<const Command> commands, std::span<const std::string> words);

}  // namespace allot::cli
