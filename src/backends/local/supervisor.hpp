// The process that owns one run's command, log and exit status, so that a run outlives the server.
#pragma once

#include <filesystem>

namespace allot::local {

/// What a Launcher's process does, given the folder of all runs. Each supervisor that it forks claims its run, starts
/// the command, obeys the orders in the run's folder, and records the end once every descendant is gone. It needs
/// nothing from the server or the launcher meanwhile.
void supervise(const std::filesystem::path& runs);

}  // namespace allot::local
