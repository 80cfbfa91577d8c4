#pragma once

#include <string>
#include <vector>

#include "server/upkeep/setback.hpp"

namespace allot::cli {

/// What a restore or a repair has done about all that may have happened since, a sentence or two for each thing.
std::vector<std::string> setback_in_words(const server::Setback& setback);

}  // namespace allot::cli
