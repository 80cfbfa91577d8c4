#include "engine/shortcuts/sieve.hpp"

#include <algorithm>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

Sieve::Sieve(const State& state, const Candidate& job, const Account& branch, Time horizon)
    : state_{state},
      job_{job},
      branch_{branch},
      horizon_{horizon},
      level_{branch.path.size() - 1},
      is_own_{branch.index == job.owner->path.back()},
      may_cut_short_{job.guaranteed_levels > 0 || job.tier > Tier::normal || job.entry->backfilled},
      is_ordinary_{!job.entry->backfilled && !job.is_replica() && !job.express && job.tier == Tier::normal && !job.due},
      has_only_its_share_{is_ordinary_ && !is_own_ && !job.within_guarantee(level_)} {}

bool Sieve::may_pass_any() const {
  if (branch_.holdings.empty()) return false;
  // Runs without GPUs show in none of the other figures.
  if (is_own_ || job_.entry->backfilled || branch_.committed > branch_.charged || branch_.runs_without_gpus > 0)
    return true;
  if (branch_.charged <= branch_.guarantee) return false;
  if (!has_only_its_share_) return true;
  if (state_.plan(job_.pool()) != nullptr) return false;
  return may_take({.gained = job_.gpus, .stops_nothing = true});
}

bool Sieve::passes(const Holding& holding) {
  if (holding.phase != Phase::running || is_too_young(holding)) return false;
  if (!holding.charged) return true;
  if (is_own_ && is_ordinary_)
    return holding.priority < job_.job().request.priority || may_have_overtaken(holding, job_);
  if (!has_only_its_share_) return true;
  Shares::Trade trade{job_.gpus, holding.gpus, holding.minimum_ends > state_.now() && !job_.had_earmark};
  if (may_take_as_before(trade)) return true;
  trade.stops_nothing = true;
  return holding.leaves_by_itself && may_take_as_before(trade);
}

bool Sieve::may_take(const Shares::Trade& trade) const {
  return state_.shares().may_take(state_.ledger(), state_.ledger()[job_.owner->path[level_]], branch_, trade);
}

bool Sieve::may_take_as_before(const Shares::Trade& trade) {
  const auto known = std::ranges::find(answers_, trade, &std::pair<Shares::Trade, bool>::first);
  return known != answers_.end() ? known->second : answers_.emplace_back(trade, may_take(trade)).second;
}

}  // namespace allot::engine
