// Starts a job's command, for its supervisor.
#pragma once

#include <sys/types.h>

#include "backends/local/run_folder.hpp"
#include "backends/local/streams.hpp"

namespace allot::local {

/// The exit status of a command that could not be started, as in a shell.
inline constexpr int cannot_run = 126;

/// Starts the command as a child: in a session and a cgroup of its own, and as its account. Nothing that the submitter
/// chose, be it a directory, a program or a variable, is used until the child has only that account's rights.
pid_t start_command(const Assignment& assignment, const Streams& streams);

}  // namespace allot::local
