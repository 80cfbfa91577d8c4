// No lost work: when a run with unsaved work (model/unsaved_work.hpp) may be stopped all the same.
#pragma once

#include "engine/state/live_run.hpp"

namespace allot::engine {

/// How much of a run's work a stop may destroy.
enum class Loss : std::uint8_t { none, up_to_max };

/// Both ends belong to it.
struct StopWindow {
  Time from = never;
  Time until = never;
};

/// When the run's next save is expected, which is after `now`. `never` if it has no rhythm, or has long lost it.
Time next_save(const LiveRun& run, Time now);

/// The first window from `time` on. Up to `now` it rests on the saves that were made, and later on those expected.
StopWindow stop_window(const LiveRun& run, Time time, Time now, Loss loss);

inline bool can_stop_now(const LiveRun& run, Time now) {
  return !run.may_lose_work() || stop_window(run, now, now, Loss::up_to_max).from <= now;
}

/// What a stop at `time` is expected to destroy. Nothing, at the moment of a save.
Duration loss_at(const LiveRun& run, Time time, Time now);

/// When a stop that is due from `time` on, and that nothing hurries, takes place: at the next save if one is expected,
/// and otherwise only while the run is not protected.
Time unhurried_stop(const LiveRun& run, Time time, Time now);

/// The age at which a run of the job can first be stopped without loss from `age` on, if it saves at all.
Duration until_a_save(const Job& job, Duration age);

/// Whether so much unsaved work is a small part of the time between the run's saves.
bool is_close_to_a_save(const LiveRun& run, Duration unsaved);

/// The run's last save, once it has saved at `time`.
Save save_at(const LiveRun& run, Time time, Time now);

/// No job starts over for ever: after a stop that cost it work, its next run may get twice as old as this one did.
/// That is not so if the run had saved, and lost no more than the default allows.
Duration safe_age_after(const Run& ended);

}  // namespace allot::engine
