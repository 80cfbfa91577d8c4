// Draws the nodes that a job could clear, with the runs that it may preempt there. A large pool has thousands and a
// search needs few, so it stops once each source has given enough.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/placement/site.hpp"
#include "engine/preemption/rules.hpp"

namespace allot::engine {

struct Draw {
  std::vector<NodeIndex> nodes;  ///< In order of preference.
  std::vector<Victim> victims;   ///< Each judged as if it were the only one.
  bool is_complete = true;       ///< Otherwise a wider draw may find more.
  Time horizon;                  ///< No victim comes later.
};

enum class Keep : std::uint8_t {
  all,
  soonest,  ///< Only the few nodes that can be ready first.
};

/// `choice` is how many nodes it takes from each source beyond those that the job needs.
Draw draw_victims(const Site& site, const WhatIf& what_if, Time horizon, std::size_t choice, Keep keep = Keep::all);

}  // namespace allot::engine
