// What only the local back end does. Each test runs with cgroups, where this machine allows them, and without.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "backends/backend_suite.hpp"
#include "backends/eventually.hpp"

namespace allot {

std::unique_ptr<Backend> connect_locally(const std::string& folder);

/// The letter that `ps` shows. A process that is gone counts as a zombie.
char state_of(pid_t process);
inline bool is_alive(pid_t process) { return state_of(process) != 'Z'; }

class LocalRun : public AnyBackend {
 protected:
  void type(RunId run, std::string_view keys);
  /// The process ids that begin the run's log, once the word "ready" follows them.
  [[nodiscard]] std::vector<pid_t> processes_of(RunId run) const;
};

}  // namespace allot
