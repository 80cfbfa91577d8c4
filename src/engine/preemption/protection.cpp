#include "engine/preemption/protection.hpp"

#include <algorithm>

namespace allot::engine {
namespace {

/// A stop this soon after a save was reported counts as made at the save.
constexpr Duration just_after = std::chrono::seconds{1};

bool has_just_saved(const Run& run, Time time) { return run.last_save && time <= run.last_save->reported + just_after; }

/// The latest save up to `time` that has yet to be made, if any is expected.
std::optional<Time> expected_save_by(const LiveRun& run, Time time, Time now) {
  const Time next = next_save(run, now);
  if (next == never || time < next) return std::nullopt;
  return time - ((time - next) % *run.save_interval);
}

}  // namespace

Time next_save(const LiveRun& run, Time now) {
  if (!run.save_interval || !run.may_lose_work()) return never;
  const Duration interval = *run.save_interval;
  const Duration late = now - (unsaved_since(run.record) + interval);
  if (late < Duration{}) return now - late;
  // Saves are often a little late, as the first is after a restart. One that is late is given as long again.
  return late > interval ? never : now + std::max({late, interval / 50, just_after});
}

StopWindow stop_window(const LiveRun& run, Time time, Time now, Loss loss) {
  if (!run.may_lose_work() || (loss == Loss::up_to_max && !run.may_become_protected())) return {time, never};
  const Duration max_loss = run.job->terms.max_loss;
  const Duration length = loss == Loss::none ? std::min(just_after, max_loss) : max_loss;

  if (const std::optional<Time> save = expected_save_by(run, time, now)) {
    if (length >= *run.save_interval) return {time, never};
    const Time opens = time <= *save + length ? *save : *save + *run.save_interval;
    return {std::max(time, opens), opens + length};
  }
  Time closes = unsaved_since(run.record) + max_loss;
  if (loss == Loss::none) {
    closes = run.record.last_save ? std::min(closes, run.record.last_save->reported + just_after) : Time::min();
  }
  if (time <= closes) return {time, closes};
  const Time next = next_save(run, now);
  return next == never ? StopWindow{} : StopWindow{next, next + length};
}

Duration loss_at(const LiveRun& run, Time time, Time now) {
  if (!run.may_lose_work()) return {};
  if (const std::optional<Time> save = expected_save_by(run, time, now)) {
    return time <= *save + just_after ? Duration{} : time - *save;
  }
  return has_just_saved(run.record, time) ? Duration{} : unsaved_work(*run.job, run.record, time);
}

Time unhurried_stop(const LiveRun& run, Time time, Time now) {
  time = std::max(time, now);
  const Time at_a_save = stop_window(run, time, now, Loss::none).from;
  return at_a_save < never ? at_a_save : stop_window(run, time, now, Loss::up_to_max).from;
}

Duration until_a_save(const Job& job, Duration age) {
  if (saving_of(job) != Saving::periodically) return age;
  const Duration every = job.request.checkpoint_every.value();
  return std::max(age + ((every - (age % every)) % every), every);
}

bool is_close_to_a_save(const LiveRun& run, Duration unsaved) {
  return run.save_interval && unsaved <= *run.save_interval / 20;
}

Save save_at(const LiveRun& run, Time time, Time now) {
  // One checkpoint is often reported as several, by each rank or for each file. So a short gap does not replace the
  // interval, and only wears it down by its own length.
  const Duration gap = time - unsaved_since(run.record);
  const Duration before = run.record.last_save ? run.record.last_save->interval : Duration{};
  return {.time = time, .reported = now, .interval = std::max({gap, before - gap, just_after})};
}

Duration safe_age_after(const Run& ended) {
  const bool was_stopped = ended.stop && ended.outcome != Outcome::node_failed;
  if (!was_stopped || ended.lost <= (ended.last_save ? default_max_loss : Duration{})) return {};
  return 2 * (*ended.stop - ended.start);
}

}  // namespace allot::engine
