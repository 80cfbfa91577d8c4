// Starts programs that go on by themselves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "model/job_command.hpp"
#include "os/descriptor.hpp"

namespace allot::os {

/// Among a child's descriptors, it stands for /dev/null.
inline constexpr int nowhere = -1;

/// Starts a program in a session of its own, with no signal blocked or ignored. It has `descriptors` as its 0, 1, 2 and
/// so on, and no other of ours. A program with no '/' is looked for in this process's PATH. Throws std::system_error.
pid_t spawn_apart(const std::string& program, std::vector<std::string> arguments, const Environment& environment,
                  const std::vector<int>& descriptors);

/// For a child's input or output. Unlike a pipe, it never fills and raises no SIGPIPE.
Descriptor file_in_memory(std::string_view content);

/// For each thread but the first, so that it and the threads that it starts take no signal.
void block_all_signals();

}  // namespace allot::os
