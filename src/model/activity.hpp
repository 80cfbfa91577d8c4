// What was measured of a run's GPUs. The rest of its time is unknown.
//   active <= measured <= allocated,  and  set_up + on_storage + on_network <= idle <= measured
#pragma once

#include <optional>

#include "model/resources.hpp"

namespace allot {

struct Activity {
  GpuTime measured{};
  GpuTime active{};
  std::optional<Bytes> peak_memory;  ///< On any one GPU.
  GpuTime idle{};                    ///< In which a GPU did nothing at all.
  GpuTime set_up{};                  ///< Idle before any of the run's GPUs had worked.
  GpuTime on_storage{};              ///< Idle later, while the run waited for disks.
  GpuTime on_network{};              ///< Likewise, for the network.
  GpuTime memory_measured{};
  double memory_used = 0;  ///< Over that time, in bytes times GPU-hours.

  friend bool operator==(const Activity&, const Activity&) = default;
};

}  // namespace allot
