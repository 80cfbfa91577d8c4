// Starts a job's command, for its supervisor, and the process that copies its output to the file of `--output`.
#pragma once

#include <sys/types.h>

#include "backends/local/run_folder.hpp"
#include "backends/local/streams.hpp"

namespace allot::local {

/// Starts the command as a child: in a session and a cgroup of its own, and as its account. Nothing that the submitter
/// chose, be it a directory, a program or a variable, is used until the child has only that account's rights.
pid_t start_command(const Assignment& assignment, const Streams& streams);

}  // namespace allot::local
