// The clocks that nobody can set.
#pragma once

#include <string>

#include "model/time.hpp"

namespace allot::os {

/// Since the machine started, sleep included. Setting the clock does not change it.
Duration uptime();

/// Names this start of the machine, to which an uptime belongs. Empty if the kernel does not say.
const std::string& boot_id();

}  // namespace allot::os
