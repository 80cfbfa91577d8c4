// The flags that say how a table's dates and numbers are written.
#pragma once

#include <vector>

#include "cli/framework/command.hpp"
#include "formats/notation/notation.hpp"

namespace allot::cli {

/// With --dates and --decimal after them, for a command that reads a table.
std::vector<Option> with_notation_options(std::vector<Option> options);

/// What those two say.
Notation notation_of(const Arguments& arguments);

}  // namespace allot::cli
