#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace allot::cli {

/// Reads the words that follow a command's name. Nothing if they ask for help; BadInput if they are wrong.
std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words);

}  // namespace allot::cli
