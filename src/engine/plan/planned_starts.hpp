// Starts the jobs that a plan says are due.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/allocator.hpp"

namespace allot::engine {

/// Whether a job of a planned pool has a right of its own to go by, whatever the plan says: it is a replica, is
/// within guarantee, is express, or needs no GPU.
bool goes_before_the_plan(const State& state, const Candidate& job);

/// A plan would always rather run more valuable work. So once a team has had no GPUs for a day, a job of it that has
/// waited all that time is served by its share, as in any other pool.
bool is_starved_by_the_plan(const State& state, const Candidate& job);

/// Whether it is the plan of the job's pool that says when it starts. A higher tier still preempts by its tier, and a
/// best-effort job takes what is left.
bool waits_for_the_plan(const State& state, const Candidate& job);

/// An allocation that a job can have without waiting, within a plan's bounds. One that is `due` may preempt yielding
/// runs.
std::optional<Allocation> allocate_by_plan(const State& state, Candidate job, const ActivePlan::Bounds& bounds,
                                           bool due);

std::vector<PlanStatus> plan_statuses(const State& state);

}  // namespace allot::engine
