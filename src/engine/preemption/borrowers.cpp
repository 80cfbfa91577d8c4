#include "engine/preemption/borrowers.hpp"

#include "engine/preemption/rules.hpp"

namespace allot::engine {

Levels rivals_of(const State& state, const Candidate& job) {
  Levels levels;
  for (const AccountIndex index : job.owner->path) {
    const Account& own = state.ledger()[index];
    Shares::Bid bid = state.shares().bid(own, job.weight);
    if (job.had_earmark) bid.after_waiting = bid.after;
    const Duration age = may_reclaim(job, levels.size()) ? state.layout()[job.entry->team].reclaim_age : unlimited;
    levels.push_back({own.parent(), index, bid, !needs_no_share(job, levels.size()), age});
  }
  return levels;
}

Gpus Borrowers::on_offer(std::span<const Rivals> levels, Gpus enough) const {
  const auto gpus_of = [](const LiveRun& run) { return std::max(run.gpus, Gpus::of_hundredths(1)); };
  const PoolRuns& runs = state_.runs(pool_);
  Gpus total;
  for (auto run = runs.best_effort.begin(); run != runs.best_effort.end() && total < enough; ++run)
    total += gpus_of(state_[run->second]);
  for (auto run = runs.by_time_limit.begin();
       run != runs.by_time_limit.end() && run->first.first <= horizon_ && total < enough; ++run)
    total += gpus_of(state_[run->second]);

  Duration reclaim_age{};
  const auto add = [&](const Account& branch, const Shares::Allowance& allowance) {
    const Gpus most = allowance.of_ripe_runs;
    Gpus found;
    std::ignore = any_run_of(branch, allowance, reclaim_age, [&](const LiveRun& run) {
      if (horizon_ > state_.now() || can_stop_now(run, state_.now())) found += gpus_of(run);
      return found >= most || total + found >= enough;
    });
    total += std::min(found, std::max(most, Gpus::of_hundredths(1)));
    return total >= enough;
  };
  for (const Rivals& rivals : levels) {
    reclaim_age = rivals.reclaim_age;
    if (total >= enough || any_branch(rivals, add)) break;
  }
  return total;
}

/// Unless runs have fractions.
Shares::Allowance Borrowers::in_whole_gpus(const Shares::Allowance& most) const {
  const auto whole = [](Gpus gpus) {
    return gpus > Gpus{} && gpus < no_limit ? Gpus{gpus.hundredths() / Gpus::parts} : gpus;
  };
  return has_fractions_ ? most : Shares::Allowance{whole(most.of_ripe_runs), whole(most.of_young_runs)};
}

bool Borrowers::may_be_on_loan(const Account& branch, const Holding& holding) const {
  if (skips_nothing() || (branch.children.empty() && branch.charged - holding.gpus >= branch.guarantee)) return true;
  const LiveRun& run = state_[holding.slot];
  return (run.weight > run.gpus && branch.weight > branch.guarantee) ||
         is_borrowing(state_, run, branch.path.size() - 1, {});
}

bool Borrowers::has_a_ripe_loan(const Account& branch, Duration reclaim_age) const {
  if (skips_nothing() || horizon_ == never) return true;
  const Ranking::FirstLoan first = first_loan(branch);
  return first.minimum_ends <= horizon_ || (reclaim_age < unlimited && first.start <= horizon_ - reclaim_age);
}

Ranking::FirstLoan Borrowers::first_loan(const Account& branch) const {
  std::optional<Ranking::FirstLoan>& known = state_.ranking(pool_).first_loan(branch.index);
  if (known) return *known;
  Ranking::FirstLoan first;
  for (const Holding& one : branch.holdings) {
    // Time does not go back, so no search can tell a sooner one from this.
    if (first.minimum_ends <= state_.now()) break;
    const bool is_sooner = one.start < first.start || one.minimum_ends < first.minimum_ends;
    if (is_sooner && one.can_be_preempted() && may_be_on_loan(branch, one))
      first = {std::min(first.start, one.start), std::min(first.minimum_ends, one.minimum_ends)};
  }
  return known.emplace(first);
}

std::vector<Ranking::Borrower> Borrowers::everybody(std::optional<AccountIndex> parent) const {
  std::vector<Ranking::Borrower> all;
  for (const AccountIndex child : state_.ledger().children(pool_, parent))
    all.push_back({state_.shares().offer(state_.ledger()[child]), child});
  std::ranges::sort(all);
  return all;
}

}  // namespace allot::engine
