// Frees whole nodes by moving runs, even within guarantee, to GPUs that are free elsewhere. It needs `move_runs`.
#pragma once

#include <optional>

#include "engine/placement/allocator.hpp"

namespace allot::engine {

/// Whole nodes that a job can have if runs past their minimums start again on GPUs that are free. Only the runs of
/// teams with `move_runs` are moved, and only when the pool has enough free GPUs for the job, but scattered.
std::optional<Allocation> allocate_by_moving(const State& state, const Candidate& job);

}  // namespace allot::engine
