// Makes room for a job within guarantee by moving runs, even those within their own, to GPUs that are free elsewhere.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/allocator.hpp"

namespace allot::engine {

struct Moves {
  Allocation allocation;
  std::vector<LiveEarmark> new_places;  ///< Of the runs that are moved, so that each starts again as soon as it exits.
};

/// Only when the pool has enough free GPUs for the job, but scattered.
std::optional<Moves> allocate_by_moving(const State& state, const Candidate& job);

}  // namespace allot::engine
