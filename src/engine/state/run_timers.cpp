#include "engine/state/run_timers.hpp"

#include <cstdint>
#include <limits>

namespace allot::engine {
namespace {

std::pair<Time, RunId> end_of(Time instant) { return {instant, RunId{std::numeric_limits<std::int64_t>::max()}}; }

template <typename Set>
void list(Set& keys, const typename Set::key_type& key, Side side) {
  side == Side::in ? void(keys.insert(keys.end(), key)) : void(keys.erase(key));
}

}  // namespace

void RunTimers::book(const LiveRun& run, Side side) {
  if (run.phase == Phase::claimed) {
    list(lapses_, {run.due + patience, run.id()}, side);
  } else if (run.idle_since || run.record.spared_until || run.record.needs_reservation) {
    list(unsettled_, run.id(), side);
  } else if (run.phase == Phase::stopping) {
    list(ends_, {run.grace_ends() + patience, run.id()}, side);
  } else if (run.phase == Phase::running && run.time_left) {
    list(ends_, {run.time_limit_ends(), run.id()}, side);
  }
  if (run.phase != Phase::running) return;
  list(minimums_, {run.minimum_ends(), run.id()}, side);
  if (run.record.start + run.safe_age > run.minimum_ends())
    list(minimums_, {run.record.start + run.safe_age, run.id()}, side);
  if (run.record.spared_until) list(minimums_, {run.spared_until(), run.id()}, side);
  if (side == Side::in) {
    starts_.emplace_hint(starts_.end(), Date{run.record.start, run.id()}, run.minimum_ends());
  } else {
    starts_.erase({run.record.start, run.id()});
  }
}

std::vector<RunId> RunTimers::near_their_ends(Time now) const {
  std::vector<RunId> runs;
  for (const auto& [ends, run] : ends_) {
    runs.push_back(run);
    if (ends > now) break;
  }
  return runs;
}

std::vector<RunId> RunTimers::ripening(Time from, Time until) const {
  std::vector<RunId> runs;
  for (auto date = minimums_.upper_bound(end_of(from)); date != minimums_.end() && date->first <= until; ++date)
    runs.push_back(date->second);
  return runs;
}

Time RunTimers::next_ripening(Time now, std::span<const Duration> ages) const {
  const auto minimum = minimums_.upper_bound(end_of(now));
  if (minimum == minimums_.end()) return never;
  Time next = minimum->first;
  for (const Duration age : ages) {
    for (auto run = starts_.upper_bound(end_of(now - age)); run != starts_.end() && run->first.first + age < next;
         ++run) {
      if (run->second > now) next = run->first.first + age;
    }
  }
  return next;
}

}  // namespace allot::engine
