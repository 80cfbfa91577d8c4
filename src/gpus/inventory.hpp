// What NVML knows of a machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/resources.hpp"

namespace allot::gpus {

struct MigInstance {
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

/// What is handed out as one: a card, or a MIG instance of one.
struct Gpu {
  std::string id;  ///< What `CUDA_VISIBLE_DEVICES` calls it.
  std::string model;
  std::optional<Bytes> memory;
  std::optional<unsigned> minor;  ///< The N of its card's /dev/nvidiaN.
  std::optional<MigInstance> mig;
};

struct Inventory {
  std::string unusable;  ///< Why NVML cannot be used, and what to do about it. Empty if it can.
  std::string driver_version;
  std::vector<Gpu> gpus;
  std::vector<unsigned> minors;       ///< Of all cards, even those that offer no GPU.
  std::vector<std::string> problems;  ///< What is amiss although NVML works, each with its remedy.
};

}  // namespace allot::gpus
