// What the services' outlooks mean for one pool.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "engine/engine.hpp"
#include "planner/online/horizon.hpp"

namespace allot::online_planning {

struct ServiceNeeds {
  std::vector<int> more;        ///< For each step, the GPUs wanted beyond those of the replicas that still run.
  std::map<RunId, int> leaves;  ///< The step in which a replica is first not needed.
};

/// A service counts in the first pool that can take its replicas.
ServiceNeeds service_needs(const Engine& engine, std::string_view pool, const std::vector<Outlook>& outlooks,
                           const Horizon& horizon);

}  // namespace allot::online_planning
