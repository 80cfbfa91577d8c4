// What a stop would cost a job. "No lost work" in docs/scheduling.md has the rules.
#pragma once

#include "model/job.hpp"
#include "model/run.hpp"

namespace allot {

/// How a job's work outlives a stop.
enum class Saving : std::uint8_t {
  none,          ///< As far as it has declared. A run that reports saves all the same loses only what came after.
  periodically,  ///< By itself, and not when it is told to stop.
  when_stopped,
  not_needed,  ///< It serves, and has no work to lose.
};
template <>
inline constexpr auto names<Saving> =
    std::to_array<std::string_view>({"never", "periodically", "when-stopped", "not-needed"});

Saving saving_of(const Job& job);

/// Whether the job is queued again once a run of it has been cut short with this outcome, if it has time left.
bool resumes_after(const Job& job, Outcome outcome);

inline bool cannot_save(const Job& job) { return saving_of(job) == Saving::none; }

inline bool stops_without_loss(const Job& job) { return saving_of(job) >= Saving::when_stopped; }

/// Whether a run of the job, with so much of its time limit left, can come to have more unsaved work than `max_loss`.
bool may_become_protected(const Job& job, std::optional<Duration> time_left);

/// The run's last save, or else its start.
inline Time unsaved_since(const Run& run) { return run.last_save ? run.last_save->time : run.start; }

/// What a stop at `time` would destroy, if the run does not save again before.
Duration unsaved_work(const Job& job, const Run& run, Time time);

inline bool is_protected(const Job& job, const Run& run, Time time) {
  return unsaved_work(job, run, time) > job.terms.max_loss;
}

}  // namespace allot
