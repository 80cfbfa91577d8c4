#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

/// A job that cannot save must fit under the limits to come, beside the other such runs that may still be there.
std::optional<reason::AtLimit> meets_a_lower_limit(const State& state, const Candidate& job) {
  const Time until = expected_end(state, job, state.now()) - Duration{1};
  for (const AccountIndex index : job.owner->counted_in) {
    const Account& account = state.ledger()[index];
    for (const auto& [time, limit] : state.ledger().coming_limits(account, until)) {
      if (limit >= account.limit) continue;
      Gpus in_use;
      for (const Holding& holding : account.holdings) {
        const LiveRun& other = state[holding.slot];
        const bool cannot_leave = cannot_save(*other.job) || !other.preemptible();
        if (cannot_leave && other.stays() && other.time_limit_ends() > time) in_use += other.gpus;
      }
      if (in_use + job.gpus > limit)
        return reason::AtLimit{state.layout()[account.team].team->path, account.user, limit, in_use, time};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reason> why_ineligible(const State& state, const Candidate& job) {
  if (const auto& member = job.job().request.array; member && member->max_running) {
    if (state.running_in_array(member->array) >= *member->max_running) return reason::ArrayFull{*member->max_running};
  }
  const Budgets::Purse* purse = state.budgets().spent(job.entry->team);
  if (purse != nullptr && !job.is_replica()) {
    const bool has_to_wait = purse->budget->then == WhenSpent::wait || !job.job().terms.preemptible;
    if (has_to_wait || (cannot_save(job.job()) && job.entry->tier != Tier::best_effort)) {
      return reason::BudgetSpent{state.layout()[purse->team].team->path, purse->amount, purse->period.until,
                                 !has_to_wait};
    }
  }
  if (cannot_save(job.job()) && job.gpus > Gpus{}) return meets_a_lower_limit(state, job);
  return std::nullopt;
}

Gpus guarantee_left_for(const State& state, const Candidate& job, Time start) {
  // Nodes without GPUs have no guarantees, and keep no GPU from anybody.
  if (job.job().terms.preemptible || !state.layout()[job.pool()].has_gpus()) return no_limit;
  const Account& team = state.ledger()[state.ledger().of_team(job.pool(), job.entry->team)];
  return std::max(state.ledger().lowest_guarantee(team, job.stoppable_at(start)) - team.non_preemptible, Gpus{});
}

std::optional<reason::NeedsGuarantee> lacks_guarantee(const State& state, const Candidate& job, Time start) {
  if (job.weight <= guarantee_left_for(state, job, start)) return std::nullopt;
  const Account& team = state.ledger()[state.ledger().of_team(job.pool(), job.entry->team)];
  return reason::NeedsGuarantee{state.ledger().lowest_guarantee(team, job.stoppable_at(start)), team.non_preemptible};
}

}  // namespace allot::engine
