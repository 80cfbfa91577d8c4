// The team tree with each set of siblings in two orders: those whose jobs wait, from the first in the queue, and those
// that borrow, from the furthest ahead. A change only marks its branch, which is ranked again when it is next needed.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/queue/queue.hpp"
#include "engine/queue/rank.hpp"

namespace allot::engine {

class State;

class Ranking {
 public:
  struct Borrower {
    FairShareUsage offer = 0;  ///< See `Shares`.
    AccountIndex account{};

    friend auto operator<=>(const Borrower&, const Borrower&) = default;
  };
  /// Of the runs that a branch has on loan, the soonest in each respect.
  struct FirstLoan {
    Time start = never;
    Time minimum_ends = never;
  };
  struct Siblings {
    using Waiting = SummaryTree<std::pair<PlaceAmongTeams, AccountIndex>, Need>;

    Waiting waiting;
    std::vector<Borrower> borrowers;  ///< The furthest ahead is last.
  };

  explicit Ranking(std::size_t pools) : tops_{pools}, stale_{pools} {}

  /// The account and its ancestors.
  void touch(const Account& account);
  /// Likewise, when its leaf's jobs or runs have changed, so that each of its job classes has to be looked at again.
  void touch_job_classes(const Account& owner);
  /// One of the leaf's runs has changed on the node.
  void note_own_change(const Account& owner, NodeIndex node);
  /// Something else has changed on a node on which the leaf has a run.
  void note_change_beside(const Account& owner, NodeIndex node);
  /// It has a job class that is parked. That shows in its need after `take_up_parkings`.
  void watch(const Account& owner);
  /// By the horizon, which is now or never, its jobs can do nothing without the runs of other branches. That holds
  /// until something changes in it, or on a node on which it has a run.
  void park(const Account& parent, Time horizon);
  void take_up_parkings(const Ledger& ledger);
  /// Their indexes have changed.
  void forget_nodes();

  void refresh(const State& state, PoolIndex pool);
  [[nodiscard]] bool is_fresh(PoolIndex pool) const { return stale_[pool].empty(); }
  /// Whether its jobs may have any in their own branch.
  [[nodiscard]] bool has_runs_to_preempt(AccountIndex account) const { return branches_[account].has_runs_to_preempt; }
  /// How often any run has changed, and when one last did on a node where the branch has one.
  [[nodiscard]] std::uint64_t run_changes() const { return run_changes_; }
  [[nodiscard]] std::uint64_t run_changes(AccountIndex account) const { return branches_[account].run_changes; }
  /// A place to note it. It is forgotten when the branch changes.
  [[nodiscard]] std::optional<FirstLoan>& first_loan(AccountIndex account) const {
    return branches_[account].first_loan;
  }
  /// At the top of the tree, without a parent.
  [[nodiscard]] const Siblings& under(PoolIndex pool, std::optional<AccountIndex> parent) const;

 private:
  /// What all the job classes of a leaf need, and what that rests on besides its own jobs and runs.
  struct OfClasses {
    struct Basis {
      bool is_reserved = false;
      bool is_over_budget = false;
      std::uint64_t limit_changes = 0;

      friend bool operator==(const Basis&, const Basis&) = default;
    };

    Need need;
    Basis basis;
  };

  struct Branch {
    Siblings children;
    // As it is listed among its siblings.
    std::optional<PlaceAmongTeams> place;
    std::optional<FairShareUsage> offer;
    mutable std::optional<FirstLoan> first_loan;
    std::uint64_t run_changes = 0;
    bool has_runs_to_preempt = false;
    bool is_stale = false;
    Time is_hopeless_until = Time::min();  ///< Of a parent that is parked.
    // Of a leaf.
    bool has_parked_classes = false;
    bool has_own_nodes = false;
    std::vector<NodeIndex> changed_nodes;
    std::optional<OfClasses> of_classes;  ///< A tick or an order touches every leaf, and seldom changes this.
  };

  void mark_as_stale(const Account& account);
  void rank(const State& state, const Account& account);
  [[nodiscard]] std::optional<Need> need_of_classes(const State& state, const Account& leaf);
  [[nodiscard]] std::optional<Need> need_of_leaf(const State& state, const Account& leaf);
  [[nodiscard]] std::optional<Need> need_of_children(const Account& parent) const;

  Table<PoolIndex, Siblings> tops_;
  PagedTable<AccountIndex, Branch> branches_;
  Table<PoolIndex, std::vector<AccountIndex>> stale_;
  std::vector<AccountIndex> reparked_;  ///< Parked or woken since `take_up_parkings`.
  std::uint64_t run_changes_ = 0;
};

/// Then only the end of one of the leaf's own runs can make room.
bool is_at_own_limit(const State& state, const Account& leaf, AccountIndex owner, Gpus gpus);

/// Of the jobs of a class whose demands are no easier than this one. Its place has no usage or age.
Need need_of(const State& state, const Account& leaf, const JobClass::Key& key, const JobClass& job_class,
             const Demand& demand);

}  // namespace allot::engine
