// Keeps a run's processes from opening the GPUs of other runs.
#pragma once

#include <filesystem>
#include <span>

#include "backends/local/devices.hpp"

namespace allot::local {

/// Has the kernel refuse these devices, under whatever name, to the cgroup's processes for as long as it exists. The
/// filters of the cgroups above it still apply. Throws std::system_error.
void close_devices(const std::filesystem::path& cgroup, std::span<const DeviceNumber> devices);

}  // namespace allot::local
