// Samples the stalls of runs that leave a GPU idle, at most once a second.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <sys/types.h>

#include "backends/gpu_status.hpp"

namespace allot::local {

/// What the processes are waiting for at this instant. Only their main threads count, since libraries keep others
/// listening to the network all the time. A wait in `poll` names no one file, and is not recognized.
std::optional<Stall> stall_of(const std::set<pid_t>& processes);

class Stalls {
 public:
  void mark(std::vector<GpuStatus>& gpus, const std::function<std::set<pid_t>(RunId)>& processes_of);

 private:
  std::chrono::steady_clock::time_point sampled_;
  std::map<RunId, std::optional<Stall>> samples_;
};

}  // namespace allot::local
