// Reads the keys that say when a rule applies.
#pragma once

#include "formats/yaml.hpp"
#include "model/calendar.hpp"

namespace allot {

/// From whichever of `from`, `until`, `days` and `hours` the section has.
Window read_window(const Section& section, const Zone& zone);

}  // namespace allot
