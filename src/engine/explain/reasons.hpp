#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// Why a job waits. It asks what the pass asked, and then which rule made the difference.
Reason reason_for(const State& state, const Entry& entry);

std::vector<LateGuarantee> late_guarantees(const State& state);

/// Fills in who is ahead of a job in the line of its first pool. A plan has no line.
void list_jobs_ahead(const State& state, const Entry& entry, Explanation& explanation);

}  // namespace allot::engine
