// An earmark: GPUs kept for a job that only has to wait for minimum runtimes, saves or time limits. Each pass makes
// them anew.
#pragma once

#include <vector>

#include "engine/state/live_run.hpp"

namespace allot::engine {

struct LiveEarmark {
  struct Awaited {
    RunId run{};
    Slice slice;
  };

  JobId job{};
  AccountIndex owner{};
  Gpus gpus;
  Tier tier = Tier::normal;
  std::size_t guaranteed_levels = 0;
  bool by_guarantee = false;   ///< A guarantee needs it, so it is not the pool's one earmark against starvation.
  Time until;                  ///< `never` if it waits for protected runs with no end in sight.
  std::vector<RunId> unsaved;  ///< The victims whose unsaved work it waits for.
  std::vector<RunId> victims;
  // The GPUs that it keeps are the sum of these two.
  std::vector<Awaited> awaited;
  Placement kept_free;
};

using Earmarks = std::vector<const LiveEarmark*>;

}  // namespace allot::engine
