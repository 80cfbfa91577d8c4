// How a command is written, for its help, its refusals and the man page.
#pragma once

#include <string>

#include "cli/framework/command.hpp"

namespace allot::cli {

/// "allot check POLICY [FLAGS]".
std::string usage(const Command& command);

/// "FILE", or "[BOOL]" if the value may be left out.
std::string placeholder(const Option& option);

}  // namespace allot::cli
