#pragma once

#include <filesystem>

namespace allot::local {

/// Where a supervisor finds its run's lock, already taken.
inline constexpr int inherited_lock = 3;

/// The whole life of a supervisor's process: it detaches, claims the run, starts its command, obeys the orders in the
/// folder, and records the end once every descendant is gone. It needs nothing from the server meanwhile.
void supervise(const std::filesystem::path& run_folder);

}  // namespace allot::local
