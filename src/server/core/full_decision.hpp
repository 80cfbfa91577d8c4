// A whole decision, for an engine on which something is being tried. `Engine::decide` alone may stop part of the way.
#pragma once

#include <algorithm>
#include <iterator>

#include "engine/engine.hpp"

namespace allot::server {

/// Of the decisions, it keeps the starts, the stops and the demotions.
inline Decisions decide_fully(Engine& engine, Time now) {
  Decisions all;
  do {
    Decisions some = engine.decide(now);
    std::ranges::move(some.starts, std::back_inserter(all.starts));
    std::ranges::move(some.stops, std::back_inserter(all.stops));
    std::ranges::move(some.demotions, std::back_inserter(all.demotions));
    all.wake = some.wake;
  } while (all.wake <= now);
  return all;
}

}  // namespace allot::server
