// A run as the engine keeps it, from its claim until its end.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/placement/space.hpp"
#include "model/run.hpp"
#include "model/unsaved_work.hpp"

namespace allot::engine {

enum class Phase : std::uint8_t {
  claimed,  ///< It has not started: runs in its way are exiting.
  running,
  stopping,  ///< Its GPUs are as good as free, and may be claimed.
  stuck,     ///< It has outlived its grace, and nobody counts on its GPUs.
};

/// How long after its grace a run may take to exit before nobody counts on its GPUs any more.
inline constexpr Duration patience = std::chrono::minutes{1};

/// A claim, or a run that has not ended.
struct LiveRun {
  /// What the rules of preemption ask of its job, kept here since they ask it of many runs.
  struct Traits {
    int priority = 0;
    bool preemptible = true;
    bool is_replica = false;
    bool may_lose_work = false;
    bool may_become_protected = false;
  };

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

  // Set when it is booked.
  RunSlot slot{};
  Gpus weight;  ///< What it keeps from others: its GPUs, and more if it has more than their part of CPUs or memory.
  Traits traits;

  std::vector<RunId> victims;  ///< Of a claim.
  Time due;                    ///< Likewise.

  std::optional<Time> idle_since;

  [[nodiscard]] RunId id() const { return record.id; }
  [[nodiscard]] bool charged() const { return tier != Tier::best_effort; }
  [[nodiscard]] int priority() const { return traits.priority; }
  [[nodiscard]] bool preemptible() const { return traits.preemptible; }
  [[nodiscard]] bool is_replica() const { return traits.is_replica; }
  [[nodiscard]] bool may_lose_work() const { return traits.may_lose_work; }
  [[nodiscard]] bool may_become_protected() const { return traits.may_become_protected; }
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
  /// Of a run that was told to stop.
  [[nodiscard]] Time grace_ends() const { return record.stop.value_or(record.start) + job->terms.grace; }
  /// Its time limit ends with its minimum, as for most of Slurm's jobs, so waiting for its GPUs costs no stop.
  [[nodiscard]] bool leaves_by_itself() const { return time_limit_ends() <= minimum_ends(); }
};

}  // namespace allot::engine
