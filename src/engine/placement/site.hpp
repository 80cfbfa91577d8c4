// Which nodes are open to a job that starts at a given time, and which of the free ones it should look at.
#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/large_jobs.hpp"

namespace allot::engine {

/// The closure that keeps a job off a node.
const Closure* closure_for(const State& state, const Candidate& job, NodeIndex node, Time start);

/// One of a job's shapes, on the nodes that are open to it.
struct Site {
  const State* state = nullptr;
  const Candidate* job = nullptr;
  Shape shape;
  Time start;
  bool ignores_closures = false;
  bool only_reserved = false;   ///< For its team.
  Gpus most_weight = no_limit;  ///< That its guarantee covers, for a job that is not preemptible.
  std::vector<NodeIndex> kept;  ///< By a plan or for a firm guarantee, in order.
  std::vector<KeptClearable> kept_clearable;

  [[nodiscard]] bool allows(NodeIndex node) const;
};

/// Enough of the site's nodes with room for a part that the best placement is among them, if there is any, in order of
/// preference.
std::vector<NodeIndex> free_nodes(const Site& site, const Space& space);

/// How much others need the node. Among equal places a job takes the lowest.
std::pair<Gpus, int> scarcity(const State& state, NodeIndex node);

/// The least scarce first, and then those in the fullest domains, so that whole domains stay free.
void sort_by_preference(const State& state, std::vector<NodeIndex>& nodes);

}  // namespace allot::engine
