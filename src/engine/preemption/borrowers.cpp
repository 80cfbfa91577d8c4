#include "engine/preemption/borrowers.hpp"

#include "engine/preemption/rules.hpp"

namespace allot::engine {

std::vector<Rivals> rivals_of(const State& state, const Candidate& job) {
  std::vector<Rivals> levels;
  for (const AccountIndex index : job.owner->path) {
    const Account& own = state.ledger()[index];
    Shares::Bid bid = state.shares().bid(own, job.weight);
    if (job.had_earmark) bid.after_waiting = bid.after;
    levels.push_back({own.parent(), index, bid, !needs_no_share(job, levels.size())});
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

  const auto add = [&](const Account& branch, const Shares::Allowance& allowance) {
    Gpus most = allowance.of_ripe_runs;
    if (most >= 1_gpus && !runs.has_fractions()) most = Gpus{most.hundredths() / Gpus::parts};
    Gpus found;
    std::ignore = any_run_of(branch, allowance, [&](const LiveRun& run) {
      if (horizon_ > state_.now() || can_stop_now(run, state_.now())) found += gpus_of(run);
      return found >= most || total + found >= enough;
    });
    total += std::min(found, std::max(most, Gpus::of_hundredths(1)));
    return total >= enough;
  };
  for (const Rivals& rivals : levels) {
    if (total >= enough || any_branch(rivals, add)) break;
  }
  return total;
}

bool Borrowers::may_be_on_loan(const Account& leaf, const Holding& holding) const {
  if (skips_nothing() || leaf.charged - holding.gpus >= leaf.guarantee) return true;
  const LiveRun& run = state_[holding.slot];
  return (run.weight > run.gpus && leaf.weight > leaf.guarantee) || is_borrowing(state_, run, leaf.path.size() - 1, {});
}

std::vector<Ranking::Borrower> Borrowers::everybody(std::optional<AccountIndex> parent) const {
  std::vector<Ranking::Borrower> all;
  for (const AccountIndex child : state_.ledger().children(pool_, parent))
    all.push_back({state_.shares().offer(state_.ledger()[child]), child});
  std::ranges::sort(all);
  return all;
}

}  // namespace allot::engine
