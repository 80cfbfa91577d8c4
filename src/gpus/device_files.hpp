// Which device files belong to which GPU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "gpus/inventory.hpp"

namespace allot::gpus {

/// A character device, as the kernel knows it.
struct DeviceNumber {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;

  friend auto operator<=>(const DeviceNumber&, const DeviceNumber&) = default;
};

/// The devices of the machine's cards and MIG instances that the GPUs `ids` have no need of, in order.
std::vector<DeviceNumber> devices_beside(const Inventory& inventory, const std::vector<std::string>& ids,
                                         const std::filesystem::path& proc = "/proc");

}  // namespace allot::gpus
