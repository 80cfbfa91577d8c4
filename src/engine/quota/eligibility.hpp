// The limits, budgets and caps that keep a job from starting even on free GPUs.
#pragma once

#include <optional>

#include "engine/queue/candidate.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// A rule that keeps a job in the queue from starting, wherever there may be room.
std::optional<Reason> why_ineligible(const State& state, const Candidate& job);

/// The most weight that a job may have outside its team's reservation. There is a bound only if it is not preemptible.
Gpus guarantee_left_for(const State& state, const Candidate& job, Time start);

/// Why a non-preemptible job may start only in its team's reservation.
std::optional<reason::NeedsGuarantee> lacks_guarantee(const State& state, const Candidate& job, Time start);

}  // namespace allot::engine
