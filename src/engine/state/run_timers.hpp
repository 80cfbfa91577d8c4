// The runs in the order of their own dates, so that a decision need not look at each.
#pragma once

#include <set>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/state/live_run.hpp"

namespace allot::engine {

class RunTimers {
 public:
  void book(const LiveRun& run, Side side);

  /// Those that are idle or spared, or that only a reservation allows.
  [[nodiscard]] const std::set<RunId>& unsettled() const { return unsettled_; }
  /// Of the others, those that are past their time limits or should have exited, and the next that will be.
  [[nodiscard]] std::vector<RunId> near_their_ends(Time now) const;
  /// When the first claim is given up, if it has not started.
  [[nodiscard]] Time next_lapse() const { return lapses_.empty() ? never : lapses_.begin()->first; }
  /// Those whose minimums or safe ages end, or that cease to be spared, after `from` and up to `until`.
  [[nodiscard]] std::vector<RunId> ripening(Time from, Time until) const;
  /// When a run's minimum or safe age next ends, or one that is still in its minimum reaches one of the ages.
  [[nodiscard]] Time next_ripening(Time now, std::span<const Duration> ages) const;

 private:
  using Date = std::pair<Time, RunId>;

  std::set<RunId> unsettled_;
  absl::btree_set<Date> ends_;
  absl::btree_set<Date> lapses_;
  absl::btree_set<Date> minimums_;
  absl::btree_map<Date, Time> starts_;  ///< With the end of each one's minimum.
};

}  // namespace allot::engine
