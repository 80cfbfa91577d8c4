// A job as the engine keeps it, from its submission until it ends.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "engine/state/layout.hpp"
#include "model/unsaved_work.hpp"

namespace allot::engine {

/// The older comes first. Every order among jobs ends in this one.
struct Age {
  Time submitted;
  JobId job{};

  friend auto operator<=>(const Age&, const Age&) = default;
};

/// All in which the jobs of a job class differ, as far as a search for GPUs goes. In each, the lower is the easier.
struct Demand {
  MilliCpus cpus = 0;
  Bytes memory = 0;
  Duration stay{};                 ///< From its start until it could be told to stop.
  Duration time_left = unlimited;  ///< Of its time limit.
  Time queued_since;

  [[nodiscard]] bool is_as_easy_as(const Demand& other) const {
    return cpus <= other.cpus && memory <= other.memory && stay <= other.stay && time_left <= other.time_left &&
           queued_since <= other.queued_since;
  }
  void merge(const Demand& other) {
    *this = {std::min(cpus, other.cpus), std::min(memory, other.memory), std::min(stay, other.stay),
             std::min(time_left, other.time_left), std::min(queued_since, other.queued_since)};
  }
};

struct Entry {
  std::shared_ptr<const Job> job;
  TeamIndex team{};
  UserIndex user{};
  Tier tier = Tier::normal;  ///< As asked.
  ChoicesIndex choices{};

  int runs = 0;
  bool depends = false;        ///< On a job that has not finished.
  bool is_backfilled = false;  ///< A run is using GPUs that were earmarked for it.
  bool has_earmark = false;
  Duration used{};                        ///< By its ended runs, less the work that they lost.
  Duration safe_age{};                    ///< Until its next run is so old, only a guarantee preempts it.
  std::optional<Duration> save_interval;  ///< As declared, or as in its last run that saved.
  Time queued_since;
  std::optional<RunSlot> run;  ///< Or claim.

  [[nodiscard]] JobId id() const { return job->id; }
  [[nodiscard]] Age age() const { return {job->submitted, job->id}; }
  [[nodiscard]] bool is_ready() const { return job->is_ready() && !depends; }
  [[nodiscard]] bool is_queued() const { return !run && is_ready(); }
  [[nodiscard]] bool is_replica() const { return !job->request.service.empty(); }
  /// What its ended runs have taken of its time limit.
  [[nodiscard]] Duration time_spent() const { return job->request.limit_per_run ? Duration{} : used; }
  [[nodiscard]] std::optional<Duration> time_left() const {
    return job->terms.time_limit ? std::optional{*job->terms.time_limit - time_spent()} : std::nullopt;
  }
  [[nodiscard]] bool may_become_protected() const { return allot::may_become_protected(*job, time_left()); }
  /// When it gives up its `within`, if it is still waiting.
  [[nodiscard]] Time spreads_at() const {
    return std::min(queued_since + job->request.within_for.value_or(unlimited), never);
  }
  [[nodiscard]] Demand demand(bool charged) const;

  void note_end(const Run& ended);
};

}  // namespace allot::engine
