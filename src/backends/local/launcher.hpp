// A small process that lives as long as its server, and finds a supervisor for each run. To load the program anew
// would take most of the time from a submission to its start, and a fork of the server would have its secrets.
#pragma once

#include <filesystem>
#include <functional>

#include <sys/types.h>

#include "model/ids.hpp"
#include "os/descriptor.hpp"

namespace allot::local {

class Launcher {
 public:
  /// `program supervise RUNS` must call `serve_launches`.
  Launcher(std::filesystem::path program, std::filesystem::path runs);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() { dismiss(); }

  /// The run's lock travels with the order. So it stays taken until the supervisor is gone, or the order is lost.
  void launch(RunId run, const os::Descriptor& lock);

 private:
  void spawn();
  void dismiss();

  std::filesystem::path program_;
  std::filesystem::path runs_;
  os::Descriptor socket_;
  pid_t process_ = 0;
};

/// The launcher's side. It calls `supervise` in a detached process for each run, with the run's lock taken, and returns
/// once the server is gone. A process whose run is over waits a moment for another, since forks and exits are most of
/// what a short run costs. Throws BadInput if no Launcher started this process.
void serve_launches(const std::function<void(RunId)>& supervise);

}  // namespace allot::local
