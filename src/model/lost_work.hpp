// The work that a stop has destroyed.
#pragma once

#include <algorithm>

#include "model/calendar.hpp"
#include "model/run.hpp"

namespace allot {

/// When a run did the work that it lost: just before its stop, or its node's failure. Empty if it lost none.
inline Span lost_during(const Run& run) {
  const Time end = std::max(run.start, run.end.value_or(run.start));
  const Time from = std::max(run.start, std::min(run.stop.value_or(end), end) - run.lost);
  return {from, std::min(from + run.lost, end)};
}

}  // namespace allot
