// What really became of a trace's jobs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/replay_result.hpp"
#include "model/trace.hpp"

namespace allot {

/// What really happened to a trace, in the form of a replay's result so that the same figures describe both.
/// `runs` has those of each job, of which all but the last were stopped.
ReplayResult real_outcome(std::span<const TraceJob> trace, std::span<const std::vector<Span>> runs,
                          std::optional<Time> until);

}  // namespace allot
