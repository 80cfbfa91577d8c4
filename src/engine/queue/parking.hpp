// A job class that has failed is parked with the nodes on which it could preempt runs of its own team. From then on it
// costs nothing until one of those nodes, or one of the team's runs, changes.
#pragma once

#include "engine/queue/queue.hpp"

namespace allot::engine {

class State;

/// Nothing happens to one that is parked, unless jobs have left it since that had rights which the others lack.
void park(const State& state, const JobClass::Key& key, const JobClass& job_class);

/// Looks again at the nodes that have changed, or wakes the class if it has a new job that may do better.
void keep_parked(const State& state, const JobClass::Key& key, const JobClass& job_class, Nodes changed);

}  // namespace allot::engine
