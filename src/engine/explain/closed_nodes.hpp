// The outages and reservations that keep a job waiting.
#pragma once

#include <optional>

#include "engine/queue/candidate.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// Whether it would fit, were no node closed. It blames an outage only if the job cannot do without such a node.
std::optional<Reason> nodes_closed(const State& state, const Candidate& job);

/// On the nodes that it may use, if it started now.
reason::ClosedGpus closed_gpus(const State& state, const Candidate& job);

}  // namespace allot::engine
