// The runs of one pool whose GPUs a job of any team can count on.
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "engine/state/live_run.hpp"

namespace allot::engine {

struct PoolRuns {
  std::map<RunId, RunSlot, std::greater<>> best_effort;     ///< The youngest first.
  std::map<std::pair<Time, RunId>, RunSlot> by_time_limit;  ///< Those that have one, the soonest first.
  std::map<Gpus, int> sizes;                                ///< How many there are of each.
  int fractions = 0;
  int that_may_lose_work = 0;

  void book(const LiveRun& run, Side side) {
    if (run.phase != Phase::running) return;
    const auto list = [&](auto& runs, const auto& key) {
      side == Side::in ? void(runs.emplace(key, run.slot)) : void(runs.erase(key));
    };
    if (!run.charged()) list(best_effort, run.id());
    if (run.time_left) list(by_time_limit, std::pair{run.time_limit_ends(), run.id()});
    tally(sizes, run.gpus, static_cast<int>(side));
    if (run.gpus.is_fraction()) fractions += static_cast<int>(side);
    if (run.may_lose_work()) that_may_lose_work += static_cast<int>(side);
  }

  [[nodiscard]] Gpus largest() const { return sizes.empty() ? Gpus{} : sizes.rbegin()->first; }
};

}  // namespace allot::engine
