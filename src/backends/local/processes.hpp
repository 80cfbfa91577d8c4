#pragma once

#include <set>
#include <string>

#include <sys/types.h>

namespace allot::local {

/// The process groups of this process's children. A child's group cannot be reused until the child is reaped.
std::set<pid_t> groups_of_children();

/// Kills the processes that were started with this "NAME=value" in their environment. Says whether there were any.
bool kill_processes_with(const std::string& variable);

}  // namespace allot::local
