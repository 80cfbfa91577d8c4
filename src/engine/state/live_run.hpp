// A run as the engine keeps it, from its claim until its end.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/placement/placement.hpp"
#include "model/run.hpp"
#include "model/unsaved_work.hpp"

namespace allot::engine {

enum class Phase : std::uint8_t {
  claimed,  ///< It has not started: runs in its way are exiting.
  running,
  stopping,  ///< Its GPUs are as good as free, and may be claimed.
  stuck,     ///< It has outlived its grace, and nobody counts on its GPUs.
};

/// A claim, or a run that has not ended.
struct LiveRun {
  Run record;
  Phase phase = Phase::running;
  std::shared_ptr<const Job> job;
  TeamIndex team{};
  AccountIndex owner{};
  Placement placement;
  Gpus gpus;
  Tier tier = Tier::normal;               ///< `best_effort` once it is no longer charged.
  std::optional<Duration> time_left;      ///< Of the job's time limit, at its start.
  Duration safe_age{};                    ///< See `Entry`.
  std::optional<Duration> save_interval;  ///< As its job has declared, or as its saves have come.

  std::vector<RunId> victims;  ///< Of a claim.
  Time due;                    ///< Likewise.

  std::optional<Time> idle_since;

  [[nodiscard]] RunId id() const { return record.id; }
  [[nodiscard]] bool charged() const { return tier != Tier::best_effort; }
  [[nodiscard]] bool preemptible() const { return job->terms.preemptible; }
  [[nodiscard]] bool is_replica() const { return !job->request.service.empty(); }
  [[nodiscard]] bool may_lose_work() const { return !stops_without_loss(*job); }
  [[nodiscard]] bool may_become_protected() const { return allot::may_become_protected(*job, time_left); }
  /// A guarantee cannot count on getting its GPUs.
  [[nodiscard]] bool is_unstoppable() const { return !preemptible() || may_become_protected(); }
  [[nodiscard]] bool is_warned() const { return idle_since && record.idle_warned == idle_since; }
  [[nodiscard]] Time spared_until() const { return record.spared_until.value_or(Time::min()); }
  /// Whether it will still be there once every stop has taken effect.
  [[nodiscard]] bool stays() const { return phase == Phase::claimed || phase == Phase::running; }
  [[nodiscard]] Time minimum_ends() const {
    return record.start + (charged() ? std::max(record.min_runtime, shortest_run) : shortest_run);
  }
  /// Until then only a guarantee preempts it.
  [[nodiscard]] Time safe_until() const { return std::max({minimum_ends(), record.start + safe_age, spared_until()}); }
  [[nodiscard]] Time time_limit_ends() const { return time_left ? record.start + *time_left : never; }
  /// Its time limit ends with its minimum, as for most of Slurm's jobs, so waiting for its GPUs costs no stop.
  [[nodiscard]] bool leaves_by_itself() const { return time_limit_ends() <= minimum_ends(); }
};

/// Whether a run is being added to the books or taken out. Each change to a run is the one after the other.
enum class Side : std::int8_t { out = -1, in = 1 };

constexpr Gpus operator*(Side side, Gpus gpus) { return side == Side::in ? gpus : Gpus{} - gpus; }
inline Resources operator*(Side side, const Resources& amount) {
  return side == Side::in ? amount : Resources{} - amount;
}

}  // namespace allot::engine
