#include "engine/preemption/large_jobs.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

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
  const std::int64_t size = std::max(state.layout()[pool].size.gpus, Gpus{1}).count();
  return state.ledger().protectable(pool).count() * one / size;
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
  return std::ranges::any_of(
      state.queue(pool).by_leaf() | std::views::values | std::views::join,
      [&](const auto& job_class) { return state[job_class.second.begin()->job].queued_since <= long_ago; });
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
  for (const RunId id : state.occupancy().runs_on(node)) {
    const LiveRun& run = state[id];
    if (run.stays() && run.may_become_protected() && (oldest == nullptr || id < oldest->id())) oldest = &run;
  }
  return oldest;
}

}  // namespace

bool may_outwait(const State& state, const Candidate& job) {
  if (state.ledger().protectable(job.pool()) == Gpus{}) return false;
  if (job.guaranteed_levels > 0) return true;
  const Duration patience = state.layout()[job.entry->team].team->contract.max_min_runtime;
  return state.now() - job.entry->queued_since >= patience &&
         (!needs_several_nodes(state, job) || is_starved(state, job));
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

std::vector<NodeIndex> nodes_kept_clearable(const State& state, const Candidate& job, const LiveEarmark& earmark) {
  const PoolInfo& pool = state.layout()[job.pool()];
  const bool is_ordinary =
      !job.express && job.guaranteed_levels == 0 && !job.fits_reservation && job.tier <= Tier::normal;
  if (!is_ordinary || job.gpus == Gpus{} || job.gpus >= pool.largest_node || earmark.gpus < pool.largest_node)
    return {};
  const Entry* waiting = state.find(earmark.job);
  const std::size_t level = parting_level(*job.owner, state.ledger()[earmark.owner]);
  if (waiting == nullptr || level == job.owner->path.size() || !has_a_backlog(state, job.pool())) return {};

  const bool saves = !cannot_save(job.job());
  const Thousandths lead = far_ahead + (saves ? 0 : as_the_pool_stiffens(state, job.pool(), leeway));
  const bool is_far_ahead = state.shares().is_far_ahead(state.ledger(), state.ledger()[job.owner->path[level]], lead);
  const auto is_kept = [&](NodeIndex node) {
    const LiveRun* other = oldest_protectable_on(state, node);
    // In a rigid pool a node that is split stays so, and nothing else would use the GPUs that are left on it.
    if (!saves && is_rigid(state, job.pool())) return other == nullptr;
    if (other == nullptr) return is_far_ahead && !saves;
    // Runs that save together can be stopped together.
    const bool is_in_step = saves && is_close_to_a_save(*other, state.now() - unsaved_since(other->record));
    return is_far_ahead && !is_in_step;
  };
  std::vector<NodeIndex> kept;
  for (const Shape& shape : waiting->choices->shapes) {
    if (shape.pool != job.pool()) continue;
    std::ranges::copy_if(shape.nodes, std::back_inserter(kept), is_kept);
  }
  return kept;
}

}  // namespace allot::engine
