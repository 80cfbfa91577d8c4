// This folder has the waiting jobs and their order. A Queue stores them, a candidate is one of them with its rank at
// this moment, and queue_order.hpp walks through the candidates, best first.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/placement/shape.hpp"
#include "model/unsaved_work.hpp"

namespace allot::engine {

/// The older comes first. Every order among jobs ends in this one.
struct Age {
  Time submitted;
  JobId job{};

  friend auto operator<=>(const Age&, const Age&) = default;
};

/// What a job asks of a search for GPUs, whoever it belongs to and wherever it stands in the queue.
struct JobDemand {
  std::size_t choices = 0;
  int priority = 0;
  Duration min_runtime{};
  Duration grace{};
  std::optional<Duration> time_left;
  bool preemptible = true;
  bool replica = false;
  Saving saving = Saving::none;
  std::optional<Duration> checkpoint_every;
  bool may_become_protected = false;
  Duration safe_age{};

  friend auto operator<=>(const JobDemand&, const JobDemand&) = default;
};

/// A job that has not ended.
struct Entry {
  std::shared_ptr<const Job> job;
  TeamIndex team{};
  Tier tier = Tier::normal;  ///< As asked.
  std::shared_ptr<const Choices> choices;
  std::vector<std::pair<PoolIndex, AccountIndex>> owners;  ///< Its account in each pool that could take it.

  bool depends = false;  ///< On a job that has not finished.
  int runs = 0;
  Duration used{};                        ///< By its ended runs, less the work that they lost.
  Duration safe_age{};                    ///< Until its next run is so old, only a guarantee preempts it.
  std::optional<Duration> save_interval;  ///< As declared, or as in its last run that saved.
  Time queued_since;
  std::optional<RunId> run;  ///< Or claim.
  bool backfilled = false;   ///< Whether any run has used GPUs that were earmarked for it.

  [[nodiscard]] JobId id() const { return job->id; }
  [[nodiscard]] Age age() const { return {job->submitted, job->id}; }
  [[nodiscard]] bool is_ready() const { return job->is_ready() && !depends; }
  [[nodiscard]] bool is_queued() const { return !run && is_ready(); }
  /// What its ended runs have taken of its time limit.
  [[nodiscard]] Duration time_spent() const { return job->request.limit_per_run ? Duration{} : used; }
  [[nodiscard]] std::optional<Duration> time_left() const {
    return job->terms.time_limit ? std::optional{*job->terms.time_limit - time_spent()} : std::nullopt;
  }
  [[nodiscard]] bool may_become_protected() const { return allot::may_become_protected(*job, time_left()); }
  [[nodiscard]] JobDemand demand() const;

  void note_end(const Run& ended);
};

/// The jobs in the queue, in job classes. The jobs of one job class differ only in age, so when the oldest cannot
/// start, none can. A pass over the queue therefore costs as much as there are job classes, however many jobs wait in
/// them.
class Queue {
 public:
  struct JobClass {
    AccountIndex owner{};
    JobDemand demand;
    Tier tier = Tier::normal;
    std::optional<Time> deadline;
    bool has_run = false;
    std::optional<JobId> array;
    std::optional<Time> came_late;  ///< Runs that started before it was in the queue did not overtake it.

    friend auto operator<=>(const JobClass&, const JobClass&) = default;
  };
  using JobClasses = std::map<JobClass, std::set<Age>>;

  /// `leaf` is the account whose queue the owner's jobs share.
  void add(AccountIndex leaf, AccountIndex owner, const Entry& entry);
  void remove(AccountIndex leaf, AccountIndex owner, const Entry& entry);

  [[nodiscard]] bool is_empty() const { return by_leaf_.empty(); }
  [[nodiscard]] const std::map<AccountIndex, JobClasses>& by_leaf() const { return by_leaf_; }
  /// The next job in the same job class.
  [[nodiscard]] std::optional<JobId> behind(AccountIndex leaf, AccountIndex owner, const Entry& entry) const;

 private:
  std::map<AccountIndex, JobClasses> by_leaf_;
};

}  // namespace allot::engine
