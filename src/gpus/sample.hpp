// One look at one GPU.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "gpus/reading.hpp"

namespace allot::gpus {

/// Samples age by a clock that nobody can set.
using SteadyTime = std::chrono::steady_clock::time_point;

struct Process {
  pid_t id = 0;
  std::string name;  ///< Empty if it cannot be seen from here, as from inside a container.
};

struct Sample {
  SteadyTime begun;
  Reading reading;
  std::vector<Process> processes;   ///< Those that compute on it, less the desktop's and MPS's own.
  std::optional<std::string> lost;  ///< Why it does not answer.
};

/// A GPU has become unfit for use.
struct Fault {
  std::string gpu;
  std::string cause;
};

}  // namespace allot::gpus
