// Finds and ends the processes of a run that has no cgroup.
#pragma once

#include <set>
#include <string>

#include <sys/types.h>

#include "os/descriptor.hpp"

namespace allot::local {

/// A process, held by its folder in /proc. It never comes to mean another that was given the same id.
class HeldProcess {
 public:
  explicit HeldProcess(pid_t id);

  /// Empty once the process is gone.
  [[nodiscard]] std::string read(const char* file) const;
  /// Says whether it was still there.
  [[nodiscard]] bool kill() const;

 private:
  pid_t id_;
  os::Descriptor folder_;
};

/// The process groups of this process's children. A child's group cannot be reused until the child is reaped.
std::set<pid_t> groups_of_children();

/// Kills the user's processes that were started with this "NAME=value" in their environment, and says whether there
/// were any. Anyone can forge a variable, so those of other users are neither killed nor counted.
bool kill_processes_with(const std::string& variable, uid_t user);

}  // namespace allot::local
