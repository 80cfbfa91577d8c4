// What `allot inventory` prints.
#pragma once

#include <string>

#include "cli/framework/answers.hpp"

namespace allot::cli {

/// The inventory's JSON, for a terminal.
std::string inventory_in_words(const Json& inventory, const Zone& zone);

}  // namespace allot::cli
