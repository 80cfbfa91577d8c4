#include "model/exceptions/holdings.hpp"

#include <algorithm>
#include <chrono>
#include <variant>

#include "model/exception.hpp"

namespace allot {
namespace {

/// A period that lies partly in the span counts for that part, and a grant that touches it counts whole.
GpuTime budget_during(const Policy& policy, const Team& team, const Span& span) {
  const Budget& budget = *team.budget;
  GpuTime total{};
  for (const TopUp& top_up : policy.top_ups) {
    if (top_up.team == team.path && lies_in(span, top_up.at)) total += top_up.amount;
  }
  if (const Span* grant = std::get_if<Span>(&budget.per)) {
    return grant->from < span.until && span.from < grant->until ? total + budget.amount : total;
  }
  for (Time time = span.from; time < span.until;) {
    const Span period = period_of(budget, time, policy.zone);
    const double part = in_seconds(std::min(period.until, span.until) - time) / in_seconds(period.until - period.from);
    total += std::chrono::round<GpuTime>(budget.amount * part);
    time = period.until;
  }
  return total;
}

GpuTime budgets_below(const Policy& policy, const Team& team, const Span& span) {
  GpuTime total{};
  for (const Team& child : team.teams) {
    total += child.budget ? budget_during(policy, child, span) : budgets_below(policy, child, span);
  }
  return total;
}

}  // namespace

std::vector<PoolSize> pool_sizes(const Cluster& cluster) {
  std::vector<PoolSize> pools;
  for (const std::string& name : cluster.pools()) pools.push_back({name, cluster.gpus_in(name)});
  return pools;
}

PoolSize pool_named(std::span<const PoolSize> pools, const std::string& name) {
  const auto found = std::ranges::find(pools, name, &PoolSize::name);
  return found == pools.end() ? PoolSize{name} : *found;
}

Gpus spare_guarantee(const Policy& policy, std::string_view team, const PoolSize& pool, Time time) {
  const Team* holder = team == whole_cluster ? nullptr : policy.find(team);
  Gpus spare = holder == nullptr ? pool.gpus : policy.guarantee(*holder, pool, time);
  for (const Team& child : holder == nullptr ? policy.teams : holder->teams)
    spare -= policy.guarantee(child, pool, time);
  return std::max(spare, Gpus{});
}

std::optional<Gpus> tier_bound(const Policy& policy, std::string_view team, std::string_view tier) {
  std::optional<Gpus> bound;
  for (const Team* level : policy.lineage(team)) {
    for (const TierGrant& grant : level->tiers) {
      if (grant.tier == tier) bound = std::min(bound.value_or(no_limit), grant.gpus.value_or(no_limit));
    }
  }
  return bound;
}

Span period_of(const Budget& budget, Time time, const Zone& zone) {
  const Span* grant = std::get_if<Span>(&budget.per);
  return grant != nullptr ? *grant : period_around(time, std::get<Period>(budget.per), zone);
}

GpuTime budget_at(const Policy& policy, const Team& team, Time time) {
  return budget_during(policy, team, period_of(*team.budget, time, policy.zone));
}

GpuTime spare_budget(const Policy& policy, const Team& team, Time time) {
  constexpr Duration horizon = std::chrono::days{3653};  // For a grant that has no start or no end.
  const Span period = period_of(*team.budget, time, policy.zone);
  if (!lies_in(period, time)) return {};
  const Span span = common(period, {time - horizon, time + horizon});
  return std::max(budget_at(policy, team, time) - budgets_below(policy, team, span), GpuTime{});
}

}  // namespace allot
