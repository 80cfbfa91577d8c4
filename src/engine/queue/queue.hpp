// This folder has the waiting jobs and their order. The Queue stores them in job classes, the Ranking keeps the teams
// in order, and a candidate is one of the jobs as it stands at this moment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/placement/catalogue.hpp"
#include "engine/queue/entry.hpp"
#include "engine/queue/summary_tree.hpp"
#include "engine/quota/ledger.hpp"
#include "engine/quota/privileges.hpp"

namespace allot::engine {

/// The order inside a job class. The lower goes first.
struct PlaceInClass {
  std::int64_t priority = 0;  ///< Negated.
  Time deadline;
  Age age;

  static PlaceInClass of(const Job& job) {
    return {-std::int64_t{job.request.priority}, job.request.deadline.value_or(never), {job.submitted, job.id}};
  }
  friend auto operator<=>(const PlaceInClass&, const PlaceInClass&) = default;
};

/// The GPUs that a job would still need from others, once it has all that it may preempt in its own branch.
struct Lack {
  Gpus on_a_node = no_limit;
  Gpus in_all = no_limit;

  void merge(const Lack& other) { *this = {std::min(on_a_node, other.on_a_node), std::min(in_all, other.in_all)}; }
};

/// One user's waiting jobs of one size and tier, which can be stopped alike. No job has a right that those ahead of it
/// lack, so where one cannot start, only one with an easier demand can.
struct JobClass {
  struct Key {
    AccountIndex owner{};
    ChoicesIndex choices{};
    Tier tier = Tier::normal;
    Saving saving = Saving::none;
    bool preemptible = true;
    bool may_become_protected = false;
    bool is_replica = false;
    Duration grace{};
    std::optional<Duration> express_for;  ///< The minimum runtime, of jobs that may be express.
    std::optional<JobId> set_apart_by;    ///< An array that has a cap, or the job itself once it is backfilled.

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  /// What one of its jobs could have of a node: the free GPUs, and those of its own team's runs that it may preempt.
  struct OwnNode {
    NodeIndex node{};
    Gpus now;
    Gpus in_time;

    friend bool operator==(const OwnNode&, const OwnNode&) = default;
  };
  /// What is known of a class since it last failed.
  struct Parking {
    /// A job that was in the queue before all that are ahead of it. Between them, these have every right.
    struct Leader {
      PlaceInClass place;
      Time queued_since;
    };

    std::vector<Leader> leaders;
    std::uint64_t changes = 0;  ///< The class's, when those were found.
    Time as_of;
    bool is_loose = false;       ///< The nodes may show the rights of a leader that has left.
    std::vector<OwnNode> nodes;  ///< In order.
    Lack lacks_now;
    Lack lacks_in_time;
  };

  using Jobs = SummaryTree<PlaceInClass, Demand>;

  Gpus gpus;
  bool is_backfilled = false;
  // Copied from `jobs`, since ranking a team reads these of all its classes.
  PlaceInClass first;
  Demand easiest;
  Jobs jobs;
  std::uint64_t changes = 0;               ///< How many jobs have come or gone.
  mutable std::optional<Parking> parking;  ///< A cache, which parking.hpp keeps.
};

class Queue {
 public:
  using JobClasses = std::vector<std::pair<JobClass::Key, JobClass>>;  ///< By key. Ranking a team reads them all.
  struct Waiting {
    std::int64_t jobs = 0;
    Gpus gpus;
  };

  explicit Queue(std::size_t pools) : leaves_{pools} {}

  static JobClass::Key key_of(const Entry& entry, AccountIndex owner, const Privileges& privileges);

  /// Returns the class that the job is now in.
  const JobClass& add(const Account& owner, const JobClass::Key& key, const Entry& entry);
  void remove(const Account& owner, const JobClass::Key& key, const Entry& entry);

  [[nodiscard]] bool is_empty() const { return places_ == 0; }
  [[nodiscard]] bool is_empty(PoolIndex pool) const { return leaves_[pool].empty(); }
  /// The accounts whose jobs share one queue, if they have any.
  [[nodiscard]] const std::set<AccountIndex>& leaves(PoolIndex pool) const { return leaves_[pool]; }
  [[nodiscard]] const JobClasses& job_classes(AccountIndex leaf) const;
  /// For a look at every one of the `leaves`, which should not end their sharing with a copy. See `CopyOnUse::peek`.
  [[nodiscard]] const JobClasses& peek_at_job_classes(AccountIndex leaf) const {
    return *branches_[leaf].job_classes.peek();
  }
  /// Under a competing account.
  [[nodiscard]] Waiting waiting(AccountIndex account) const {
    return static_cast<std::size_t>(account) < branches_.size() ? branches_[account].waiting : Waiting{};
  }

 private:
  struct Branch {
    CopyOnUse<JobClasses> job_classes;
    Waiting waiting;
  };

  void count(const Account& owner, Gpus gpus, Side side);

  Table<AccountIndex, Branch> branches_;
  Table<PoolIndex, std::set<AccountIndex>> leaves_;
  std::int64_t places_ = 0;  ///< A job has one in each of its pools.
};

}  // namespace allot::engine
