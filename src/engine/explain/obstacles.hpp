// What it is about the nodes that keeps a job waiting. These look at every node and run, so no decision asks them.
#pragma once

#include <optional>

#include "engine/queue/candidate.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// Whether it would fit on free GPUs, were they not claimed.
std::optional<Reason> claimed_by_another(const State& state, const Candidate& job);

/// Whether it would fit now if nothing were taken, or cannot fit beside what is taken even when every run has ended.
std::optional<Reason> capacity_taken(const State& state, const Candidate& job);

/// Whether it would start now, but for its `within`.
std::optional<Reason> no_domain(const State& state, const Candidate& job);

reason::NoRoom no_room(const State& state, const Candidate& job);

bool overlap(const Placement& a, const Placement& b);

}  // namespace allot::engine
