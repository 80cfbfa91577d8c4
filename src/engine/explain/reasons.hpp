// This folder answers `allot why`, when someone asks: the rule that keeps a job waiting (here), when it will start
// (starts_by.hpp, estimate.hpp), and what its user could change (advice.hpp). Nothing here takes part in a decision.
#pragma once

#include "engine/state/state.hpp"
#include "model/reason.hpp"
#include "model/status.hpp"

namespace allot::engine {

/// Why a job waits. It asks what the pass asked, and then which rule made the difference.
Reason reason_for(const State& state, const Entry& entry);

std::vector<LateGuarantee> late_guarantees(const State& state);

/// Fills in who is ahead of a job in the queue of its first pool. A plan has no queue.
void list_jobs_ahead(const State& state, const Entry& entry, Explanation& explanation);

}  // namespace allot::engine
