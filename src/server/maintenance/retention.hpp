// How long after a job's end things are kept. What is not set has its usual time.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>

#include "model/time.hpp"
#include "os/disk.hpp"

namespace allot::server {

struct Retention {
  /// After it, a log goes only if the disk is short of room.
  static constexpr Duration usual_logs = std::chrono::days{30};
  static constexpr Duration usual_history = std::chrono::days{400};
  static constexpr Duration events = std::chrono::days{30};
  static constexpr Duration forever = never.time_since_epoch();

  static bool is_short_of_room(const os::DiskSpace& disk) {
    return disk.free < std::min(disk.size / 10, Bytes{10} << 30);
  }

  std::optional<Duration> logs;
  std::optional<Duration> history;  ///< A log goes with its job at the latest.
  std::function<os::DiskSpace(const std::filesystem::path&)> disk_space = os::disk_space;
};

}  // namespace allot::server
