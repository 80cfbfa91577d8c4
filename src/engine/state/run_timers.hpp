// The runs in the order of their own dates, so that a decision need not look at each.
#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "engine/state/live_run.hpp"

namespace allot::engine {

class RunTimers {
 public:
  void book(const LiveRun& run, Side side);

  /// Those that are stopping, idle or spared, or that only a reservation allows.
  [[nodiscard]] const std::set<RunId>& unsettled() const { return unsettled_; }
  /// Of the others, those whose time limits have ended, and the next whose limit will.
  [[nodiscard]] std::vector<RunId> near_their_limits(Time now) const;
  /// Those whose minimums or safe ages end, or that cease to be spared, after `from` and up to `until`.
  [[nodiscard]] std::vector<RunId> ripening(Time from, Time until) const;
  /// When a run's minimum or safe age next ends, or one that is still in its minimum reaches one of the ages.
  [[nodiscard]] Time next_ripening(Time now, std::span<const Duration> ages) const;

 private:
  using Date = std::pair<Time, RunId>;

  std::set<RunId> unsettled_;
  std::set<Date> limits_;
  std::set<Date> minimums_;
  std::map<Date, Time> starts_;  ///< With the end of each one's minimum.
};

}  // namespace allot::engine
