#include "model/exceptions/transfer.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "model/calendar_bounds.hpp"
#include "model/exceptions/holdings.hpp"

namespace allot {
namespace {

using Pools = std::span<const PoolSize>;

/// Those on the way down to the exception's team, and to its source.
void for_each_team_on_the_way(std::vector<Team>& teams, const Exception& exception,
                              const std::function<void(Team&)>& visit) {
  for (Team& team : teams) {
    if (!is_under(exception.team, team.path) && !is_under(exception.from, team.path)) continue;
    visit(team);
    for_each_team_on_the_way(team.teams, exception, visit);
  }
}

/// The same rules, of which each names its pool.
Amount by_pool(const Amount& rules, Pools pools) {
  Amount named;
  for (const AmountRule& rule : rules) {
    if (!rule.pool.empty()) named.push_back(rule);
    for (const PoolSize& pool : rule.pool.empty() ? pools : Pools{}) named.emplace_back(rule).pool = pool.name;
  }
  return named;
}

/// Cuts the pool's rules at the exception's start and end, and adds to what lies between. Where no rule matched, none
/// does afterwards.
Amount with_more(const Amount& rules, Gpus more, const Exception& exception, Pools pools) {
  const Span& span = exception.when;
  Amount pieces;
  for (const AmountRule& rule : by_pool(rules, pools)) {
    if (rule.pool != exception.pool) {
      pieces.push_back(rule);
      continue;
    }
    const auto keep = [&](AmountRule piece, Time from, Time until) {
      piece.when.from = std::max(piece.when.from, from);
      piece.when.until = std::min(piece.when.until, until);
      if (piece.when.from < piece.when.until) pieces.push_back(std::move(piece));
    };
    AmountRule changed = rule;
    changed.gpus = std::max(size_of(rule, pool_named(pools, rule.pool)) + more, Gpus{});
    keep(rule, Window{}.from, span.from);
    keep(changed, span.from, span.until);
    keep(rule, span.until, never);
  }
  return pieces;
}

void move_guarantee(Team& team, Gpus more, const Exception& exception, Pools pools) {
  // Where no rule matches, a parent has the sum of its children's, which changes with theirs. A leaf has nothing.
  team.guarantee = with_more(team.guarantee, more, exception, pools);
  if (team.path != exception.team) return;
  team.guarantee.push_back(
      {.gpus = more, .pool = exception.pool, .when = {.from = exception.when.from, .until = exception.when.until}});
}

void move_tier(Team& team, Gpus more, const std::string& tier) {
  const auto grant = std::ranges::find(team.tiers, tier, &TierGrant::tier);
  if (grant != team.tiers.end() && grant->gpus) *grant->gpus += more;
}

}  // namespace

int effect_on(std::string_view team, const Exception& exception) {
  if (team == whole_cluster) return 0;
  return (is_under(exception.team, team) ? 1 : 0) - (is_under(exception.from, team) ? 1 : 0);
}

std::string parent_of(std::string_view team) {
  const std::size_t slash = team.rfind('/');
  return std::string{slash == std::string_view::npos || slash == 0 ? whole_cluster : team.substr(0, slash)};
}

std::string confines_of(const Exception& exception) {
  std::string team = parent_of(exception.team);
  while (effect_on(team, exception) != 0) team = parent_of(team);
  return team;
}

Reservation reservation_of(const Exception& exception) {
  return {.name = "request-" + std::to_string(exception.request),
          .team = exception.team,
          .nodes = exception.nodes,
          .pool = exception.pool,
          .when = {.from = exception.when.from, .until = exception.when.until}};
}

void transfer(Policy& policy, const Exception& exception, Pools pools) {
  const bool is_new_tier = exception.kind == Extra::tier && !tier_bound(policy, exception.team, exception.tier);
  for_each_team_on_the_way(policy.teams, exception, [&](Team& team) {
    const int effect = effect_on(team.path, exception);
    if (effect == 0) return;
    const Gpus more{effect * exception.gpus.count()};
    if (moves_guarantee(exception.kind)) {
      move_guarantee(team, more, exception, pools);
    } else if (exception.kind == Extra::limit) {
      team.limit = with_more(team.limit, more, exception, pools);
    } else if (is_new_tier && team.path == exception.team) {
      team.tiers.push_back({.tier = exception.tier, .gpus = more});
    } else if (exception.kind == Extra::tier) {
      move_tier(team, more, exception.tier);
    } else if (team.budget) {
      policy.top_ups.push_back({.team = team.path, .amount = effect * exception.gpu_time, .at = exception.when.from});
    }
  });
  if (exception.kind == Extra::reservation) policy.reservations.push_back(reservation_of(exception));
}

}  // namespace allot
