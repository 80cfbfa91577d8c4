// Tells from a Need alone that none of a branch's jobs can start, preempt or have GPUs earmarked, so that a walk can
// pass it by. It may say yes in vain, and a plain engine never asks.
#pragma once

#include <optional>
#include <vector>

#include "engine/cycle/node_offers.hpp"

namespace allot::engine {

/// What there is for the jobs under one account, or in a whole pool.
class Outlook {
 public:
  Outlook(const State& state, PoolIndex pool);

  [[nodiscard]] Outlook under(const Account& child, const Need& need) const;

  /// For some of the account's children.
  [[nodiscard]] bool may_serve(const Need& need) const;
  /// For a class of the leaf's jobs.
  [[nodiscard]] bool may_serve(const Need& need, const JobClass::Key& key, const JobClass& job_class) const;
  /// For jobs that heed all the earmarks that this one does.
  [[nodiscard]] bool may_serve(const Need& need, const Candidate& first, bool may_earmark) const;
  /// For jobs that take only free GPUs.
  [[nodiscard]] bool has_unowed_gpus(const Need& need) const;
  [[nodiscard]] bool is_privileged(const Need& need) const {
    return need.is_privileged || (is_covered(need) && !need.rests && !rests_);
  }
  /// By the guarantee of the account, or of an ancestor.
  [[nodiscard]] bool is_covered(const Need& need) const {
    return unused_guarantee_ > Gpus{} && need.charged.total <= unused_guarantee_;
  }
  /// If it could serve nobody: up to when that would be so whatever became of the earmarks. Nothing if one of them may
  /// be the cause.
  [[nodiscard]] std::optional<Time> horizon_of_failure() const;

 private:
  /// A count of what nodes offer.
  struct Count {
    Need need;
    BindingEarmarks binding;
    Time horizon;
    std::uint64_t mixing = 0;  ///< See `NodeOffers::falls_short`.
  };

  Outlook(const Outlook& above, const Account& child);

  template <typename Test>
  [[nodiscard]] EarmarkMask earmarks_that(const Test& test) const;
  [[nodiscard]] EarmarkMask ahead_of(const RankAmongTeams& rank, EarmarkMask of) const;
  [[nodiscard]] bool is_under_a_leaf() const { return account_ != nullptr && account_->children.empty(); }
  [[nodiscard]] bool leave_nodes_to_earmark(EarmarkMask heeded, const Need& need) const;
  [[nodiscard]] bool may_serve(const Need& need, EarmarkMask heeded, bool heeds_firm_ones, bool may_earmark) const;
  [[nodiscard]] bool has_victims(Need need, const BindingEarmarks& binding, Time horizon) const;

  const State* state_;
  PoolIndex pool_;
  const Outlook* above_ = nullptr;
  const Account* account_ = nullptr;
  /// Those of the account and its ancestors. The last is that of its children, for the need that was last asked about.
  mutable Levels levels_;
  Gpus unused_guarantee_;   ///< The most that the account or an ancestor has.
  EarmarkMask heeded_ = 0;  ///< By all the jobs under it that have no earmark or privilege.
  EarmarkMask inside_ = 0;  ///< Those whose jobs are under it.
  bool rests_ = false;
  mutable std::vector<Count> failures_;
  mutable std::optional<Count> success_;  ///< The latest.
};

}  // namespace allot::engine
