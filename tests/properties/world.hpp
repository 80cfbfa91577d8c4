// A random cluster, policy and trace. It has two rough days, in which every rule may be at work, and then a calm
// in which teams want more than they can get, in jobs that can divide the pool exactly at their shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "simulator/simulation.hpp"

namespace allot::properties {

struct World {
  Cluster cluster;
  Policy policy;
  std::vector<TraceJob> trace;
  SimulationOptions options;

  Time calm_begins;
  Time settled_by;
  std::map<std::string, Gpus> calm_holdings;  ///< What each leaf team must hold from then on.
  bool teams_rest = false;  ///< So many wait for their guarantees that an earmark may come minutes late.
};

/// The same seed gives the same world with any compiler.
World make_world(std::uint64_t seed);

}  // namespace allot::properties
