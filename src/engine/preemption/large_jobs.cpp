#include "engine/preemption/large_jobs.hpp"

#include <algorithm>

namespace allot::engine {
namespace {

using namespace std::chrono_literals;

/// In hours of the GPUs at stake, for a pool that is full of runs which can be protected.
constexpr Duration gathering_margin = 50h;
constexpr Duration scattering_margin = 8h;
/// A team gathers whole nodes once it is up to this far below its fair share. In a rigid pool that takes days.
constexpr Thousandths tolerated_shortfall = 350;
constexpr Thousandths tolerated_shortfall_if_rigid = 500;
/// It then goes on until it has made up this much, or the GPUs would have been idle for nothing.
constexpr Thousandths hysteresis = 100;
/// Ahead of most siblings by this much, a team is far ahead.
constexpr Thousandths far_ahead = 50;
/// A job that cannot save is given up to this much more, since what is kept from it may well stand idle.
constexpr Thousandths leeway = 300;
/// Runs that can be protected hold more than this part of a rigid pool.
constexpr Thousandths rigid = 750;

Thousandths protectable_part(const State& state, PoolIndex pool) {
  const Gpus protectable = state.ledger().protectable(pool);
  if (protectable == Gpus{}) return 0;
  return protectable.hundredths() * one / std::max(state.layout()[pool].size.gpus, 1_gpus).hundredths();
}

bool is_rigid(const State& state, PoolIndex pool) { return protectable_part(state, pool) > rigid; }

/// From nothing while every run can be stopped to all of `most` when none can, and slowly at first.
Thousandths as_the_pool_stiffens(const State& state, PoolIndex pool, Thousandths most) {
  const Thousandths part = protectable_part(state, pool);
  return most * part * part / (one * one);
}

/// Whether a job has been waiting for longer than any minimum runtime would explain.
bool has_a_backlog(const State& state, PoolIndex pool) {
  const Time long_ago = state.now() - state.layout().policy().contract.max_min_runtime;
  const Ranking::Siblings::Waiting& waiting = state.ranking(pool).under(pool, std::nullopt).waiting;
  return !waiting.empty() && waiting.summary().queued_since <= long_ago;
}

/// Jobs that take most of a pool simply take turns.
bool takes_most_of(const State& state, PoolIndex pool, Gpus gpus) {
  return gpus + gpus > state.layout()[pool].size.gpus;
}

bool needs_several_nodes(const State& state, const Candidate& job) {
  return job.gpus > state.layout()[job.pool()].largest_node;
}

/// Runs that can be stopped fill the GPUs that are being gathered, so the more there are, the less it costs.
bool is_starved(const State& state, const Candidate& job) {
  const Thousandths most = is_rigid(state, job.pool()) ? tolerated_shortfall_if_rigid : tolerated_shortfall;
  const Thousandths least = one - as_the_pool_stiffens(state, job.pool(), most) + (job.had_earmark ? hysteresis : 0);
  return std::ranges::any_of(job.owner->path, [&](AccountIndex account) {
    return Shares::has_had_less_than(least, state.ledger(), state.ledger()[account]);
  });
}

const LiveRun* oldest_protectable_on(const State& state, NodeIndex node) {
  const LiveRun* oldest = nullptr;
  for (const RunSlot slot : state.occupancy().runs_on(node)) {
    const LiveRun& run = state[slot];
    if (run.stays() && run.may_become_protected() && (oldest == nullptr || run.id() < oldest->id())) oldest = &run;
  }
  return oldest;
}

}  // namespace

bool may_outwait(const State& state, const Candidate& job) {
  if (state.ledger().protectable(job.pool()) == Gpus{}) return false;
  if (job.guaranteed_levels > 0) return true;
  return has_waited_long(state, job) && (!needs_several_nodes(state, job) || is_starved(state, job));
}

GpuTime margin_to_gather(const State& state, const Candidate& job, const LiveRun& run, const Account& behind) {
  const Thousandths part = protectable_part(state, job.pool());
  if (part == 0 || job.had_earmark || !needs_several_nodes(state, job) || takes_most_of(state, job.pool(), job.gpus))
    return {};
  const Time stop = unhurried_stop(run, run.minimum_ends(), state.now());
  if (stop <= state.now() || stop == never) return {};
  // A margin is also how far the team lags for good, so it is bounded by a tenth of the team's use.
  return std::min(job.gpus * gathering_margin, behind.usage.total() / 10) * part / one;
}

GpuTime margin_to_scatter(const State& state, const LiveRun& run) {
  const PoolIndex pool = state.ledger()[run.owner].pool;
  if (run.placement.size() < 2 || takes_most_of(state, pool, run.gpus)) return {};
  return std::min(run.gpus * scattering_margin, run.gpus * state.layout().policy().window / 20) *
         protectable_part(state, pool) / one;
}

std::optional<KeptClearable> KeptClearable::by(const State& state, const Candidate& job, const LiveEarmark& earmark) {
  const PoolInfo& pool = state.layout()[job.pool()];
  const bool is_ordinary =
      !job.express && job.guaranteed_levels == 0 && !job.fits_reservation && job.tier <= Tier::normal;
  if (!is_ordinary || job.gpus == Gpus{} || job.gpus >= pool.largest_node || earmark.gpus < pool.largest_node)
    return std::nullopt;
  const std::size_t level = parting_level(*job.owner, state.ledger()[earmark.owner]);
  if (level == job.owner->path.size() || !has_a_backlog(state, job.pool())) return std::nullopt;

  KeptClearable kept{state, state[state[earmark.job].choices]};
  kept.saves_ = !cannot_save(job.job());
  kept.is_rigid_ = is_rigid(state, job.pool());
  const Thousandths lead = far_ahead + (kept.saves_ ? 0 : as_the_pool_stiffens(state, job.pool(), leeway));
  kept.is_far_ahead_ = (kept.saves_ || !kept.is_rigid_) &&
                       state.shares().is_far_ahead(state.ledger(), state.ledger()[job.owner->path[level]], lead);
  return kept;
}

bool KeptClearable::contains(NodeIndex node) const {
  if (std::ranges::none_of(choices_->shapes, [&](const Shape& shape) { return shape.allowed->contains(node); }))
    return false;
  const LiveRun* other = oldest_protectable_on(*state_, node);
  // In a rigid pool a node that is split stays so, and nothing else would use the GPUs that are left on it.
  if (!saves_ && is_rigid_) return other == nullptr;
  if (other == nullptr) return is_far_ahead_ && !saves_;
  // Runs that save together can be stopped together.
  const bool is_in_step = saves_ && is_close_to_a_save(*other, state_->now() - unsaved_since(other->record));
  return is_far_ahead_ && !is_in_step;
}

}  // namespace allot::engine
