#include "engine/explain/start_forecasts.hpp"

#include <map>

#include "engine/explain/estimate.hpp"
#include "engine/explain/reasons.hpp"
#include "engine/explain/starts_by.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/queue/queue_order.hpp"

namespace allot::engine {
namespace {

/// As `estimate_start`, but it asks for a reason only where that decides.
std::optional<Estimate> foresee(const State& state, const Entry& entry, const std::map<JobId, Estimate>& probables,
                                Time now) {
  if (!entry.job->is_ready() || state[entry.choices].pools.empty()) return std::nullopt;
  const PoolIndex pool = state[entry.choices].pools.front().pool;
  if (entry.is_queued() && waits_for_the_plan(state, candidate_for(state, entry, pool))) {
    const ActivePlan::Start* planned = state.plan(pool)->find(entry.id());
    if (planned == nullptr || !planned->start) return std::nullopt;
    const Reason reason = reason_for(state, entry);
    if (std::holds_alternative<reason::Planned>(reason)) return estimate_start(state, entry, reason, now);
  }
  if (const std::optional<Time> bound = starts_by(state, entry)) return Estimate{*bound, /*promised=*/true};
  const auto probable = probables.find(entry.id());
  return probable == probables.end() ? std::nullopt : std::optional{probable->second};
}

}  // namespace

std::vector<StartForecast> start_forecasts(const State& state, Time now) {
  const std::map<JobId, Estimate> probables = probable_starts(state, now);
  std::vector<StartForecast> all;
  const auto add = [&](const Entry& entry, std::optional<std::size_t> place) {
    const std::vector<Choices::InPool>& pools = state[entry.choices].pools;
    const std::string pool = pools.empty() ? "" : state.layout()[pools.front().pool].size.name;
    all.push_back({entry.id(), pool, place, foresee(state, entry, probables, now)});
  };

  for (const RunId claim : state.claims()) add(state[state[claim].record.job], std::nullopt);
  for (const PoolInfo& pool : state.layout().pools()) {
    std::size_t place = 0;
    for (QueueOrder order{state, pool.index}; const std::optional<Candidate> job = order.next();) {
      ++place;
      if (job->choices->pools.front().pool == pool.index) add(*job->entry, place);
    }
  }
  for (const Job* job : state.jobs()) {
    const Entry& entry = state[job->id];
    if (!entry.run && (!entry.is_queued() || state[entry.choices].pools.empty())) add(entry, std::nullopt);
  }
  return all;
}

}  // namespace allot::engine
