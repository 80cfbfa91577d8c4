// What `allot restore` and `allot doctor --repair` say that they have done.
#pragma once

#include <string>
#include <vector>

#include "server/maintenance/recovery.hpp"

namespace allot::cli {

/// What a restore or a repair has done about all that may have happened since, a sentence or two for each thing.
std::vector<std::string> recovery_in_words(const server::Recovery& recovery);

}  // namespace allot::cli
