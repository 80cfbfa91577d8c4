// The planner lays jobs and services on a grid of GPUs and steps of time (problem.hpp), for the most value.
// `solve` makes a greedy plan and improves it by local search. relaxation.hpp bounds the best value, exact.hpp finds it
// with a solver, and online/ plans the pools of a running engine.
#pragma once

#include <cstdint>

#include "planner/problem.hpp"

namespace allot::planner {

/// How long to improve on the greedy plan, in steps of work. A thousand take a few microseconds.
/// With a fixed seed and no clock, replays repeat.
struct Effort {
  std::int64_t work = 0;
  std::uint64_t seed = 0;
};

inline constexpr Effort greedy_only{};

/// What `allot plan` spends on a problem of this size.
Effort usual_effort(const Problem& problem);

/// A valid plan, the same on every machine. `earlier` is empty, or has a place for each job: the last plan, moved to
/// this problem's steps. What no longer fits there is placed anew, and it is kept unless another plan earns more.
Plan solve(const Problem& problem, Effort effort, const Slots& earlier = {});

}  // namespace allot::planner
