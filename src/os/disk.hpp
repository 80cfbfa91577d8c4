// The free space of a file system, and how much of it allot keeps in reserve.
#pragma once

#include <algorithm>
#include <filesystem>

#include "model/resources.hpp"

namespace allot::os {

struct DiskSpace {
  Bytes size = 0;
  Bytes free = 0;

  /// What is kept free, so that the ends of runs can still be stored once all else has been refused.
  [[nodiscard]] Bytes reserve() const { return std::min(size / 20, Bytes{64} << 20); }
  [[nodiscard]] bool is_nearly_full() const { return free < reserve(); }
};

/// Of the file system that holds the path. All zero if it does not say.
DiskSpace disk_space(const std::filesystem::path& path);

}  // namespace allot::os
