// Rules out, from teams' totals alone, most of the runs that a job has no right to preempt, which saves asking for
// each.
// It looks at one branch of the team tree: the job's own team, or a sibling of that or of an ancestor.
#pragma once

#include <utility>
#include <vector>

#include "engine/queue/candidate.hpp"

namespace allot::engine {

class Sieve {
 public:
  Sieve(const State& state, const Candidate& job, const Account& branch, Time horizon);

  [[nodiscard]] bool may_pass_any() const;
  /// Whether all that pass are in their digests' `on_loan`.
  [[nodiscard]] bool passes_only_loans() const { return !is_own_ && !job_.entry->backfilled; }
  [[nodiscard]] bool is_too_young(const Holding& holding) const {
    return holding.minimum_ends > horizon_ && !may_cut_short_;
  }
  [[nodiscard]] bool passes(const Holding& holding);

 private:
  [[nodiscard]] bool may_take(const Shares::Trade& trade) const;
  [[nodiscard]] bool may_take_as_before(const Shares::Trade& trade);

  const State& state_;
  const Candidate& job_;
  const Account& branch_;
  Time horizon_;
  std::size_t level_;
  bool is_own_;
  bool may_cut_short_;
  bool is_ordinary_;
  bool has_only_its_share_;
  std::vector<std::pair<Shares::Trade, bool>> answers_;
};

}  // namespace allot::engine
