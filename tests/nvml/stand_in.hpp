// The machine that the stand-in NVML shows, in the words that stand_in.cpp explains.
#pragma once

#include <cstdlib>
#include <string>

#include "formats/scratch_folder.hpp"
#include "gpus/monitor.hpp"
#include "os/files.hpp"

namespace allot {

class StandIn {
 public:
  explicit StandIn(const std::string& lines) {
    show(lines);
    ::setenv("NVML_STAND_IN", file().c_str(), 1);
  }

  void show(const std::string& lines) const { os::replace_file(file(), lines, os::Survives::crash); }

  /// Another process needs this in `NVML_STAND_IN`, and NVML_STAND_IN_DIR in `LD_LIBRARY_PATH`.
  [[nodiscard]] std::string file() const { return folder_ / "machine"; }

  /// For this process. Readings come fast, and do not grow old on a loaded machine.
  static gpus::MonitorOptions options() {
    return {.library = NVML_STAND_IN_DIR "/libnvidia-ml.so.1",
            .period = std::chrono::milliseconds{20},
            .shelf_life = std::chrono::hours{1}};
  }

 private:
  ScratchFolder folder_;
};

}  // namespace allot
