// GPU time that a project expects to need: one row of the demand inventory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/resources.hpp"

namespace allot {

/// The work of comparing needs grows with the square of their number.
inline constexpr std::size_t max_needs = 1000;

struct Need {
  std::int64_t id = 0;
  std::string project;
  std::string team;                     ///< Any, when empty.
  std::vector<std::string> gpu_models;  ///< Likewise.
  GpuTime gpu_time{};
  std::optional<Gpus> concurrency;  ///< The GPUs that it uses at once.
  Bytes gpu_memory = 0;             ///< The least of each GPU.
  std::string data;
  std::optional<Time> from;  ///< Without it, all that the project has ever used counts.
  Time deadline;
  std::string stated_by;
  int line = 0;  ///< In the file that it came from, for messages.
};

}  // namespace allot
