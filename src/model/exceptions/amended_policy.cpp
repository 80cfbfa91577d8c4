#include "model/exceptions/amended_policy.hpp"

#include <algorithm>
#include <utility>

#include "model/exceptions/holdings.hpp"
#include "model/exceptions/transfer.hpp"

namespace allot {
namespace {

/// The teams on the way to the exception's team and to its source, and those below its team.
std::vector<Team> branches_to(const Exception& exception, const std::vector<Team>& teams) {
  std::vector<Team> kept;
  for (const Team& team : teams) {
    if (is_under(team.path, exception.team)) {
      kept.push_back(team);
    } else if (is_under(exception.team, team.path) || is_under(exception.from, team.path)) {
      kept.push_back({.path = team.path, .tiers = team.tiers, .teams = branches_to(exception, team.teams)});
    }
  }
  return kept;
}

}  // namespace

AmendedPolicy::AmendedPolicy(Policy policy, Cluster cluster, Time now, std::span<const Exception> exceptions)
    : dated_{std::move(policy)}, cluster_{std::move(cluster)}, pools_{pool_sizes(cluster_)}, now_{now} {
  for (const Exception& exception : exceptions) {
    const bool is_over = exception.when.until <= now;
    if (is_over && !is_dated(exception.kind)) continue;
    if (Obstacle obstacle = obstacle_to(exception)) {
      if (!is_over && exception.request != 0) left_out_.emplace(exception.request, *std::move(obstacle));
    } else {
      add(exception);
    }
  }
}

void AmendedPolicy::add(const Exception& exception) {
  is_dated(exception.kind) ? transfer(dated_, exception, pools_) : undated_.push_back(exception);
  if (exception.kind == Extra::reservation) {
    // Its guarantee stays handed out for the checks here. But an engine adds the nodes to the team's by itself.
    undated_.push_back({.team = std::string{whole_cluster},
                        .from = exception.team,
                        .pool = exception.pool,
                        .gpus = exception.gpus,
                        .when = exception.when});
  }
  if (exception.kind != Extra::budget) return;
  if (!budgeted_) budgeted_ = dated_;
  transfer(*budgeted_, exception, pools_);
}

Policy AmendedPolicy::in_force() const {
  Policy policy = dated_;
  for (const Exception& exception : undated_) {
    if (is_dated(exception.kind) || lies_in(exception.when, now_)) transfer(policy, exception, pools_);
  }
  return policy;
}

Obstacle AmendedPolicy::obstacle_to(Exception exception) const {
  if (exception.kind == Extra::budget) return obstacle_under(budgeted_ ? *budgeted_ : dated_, exception);
  Span& rest = exception.when;
  if (now_ < rest.until) rest.from = std::max(rest.from, now_);
  return is_dated(exception.kind) ? obstacle_under(dated_, exception) : obstacle_to_tier(exception);
}

/// It is tried at each turn of the others, so on no more of the tree, and with no more of them, than bear on it.
Obstacle AmendedPolicy::obstacle_to_tier(const Exception& exception) const {
  const Policy branches{.tiers = dated_.tiers, .teams = branches_to(exception, dated_.teams)};
  const std::vector<const Team*> teams = branches.all_teams();
  std::vector<Exception> others;
  for (const Exception& other : undated_) {
    const auto is_changed = [&](const Team* team) { return effect_on(team->path, other) != 0; };
    if (other.kind == Extra::tier && other.tier == exception.tier && std::ranges::any_of(teams, is_changed))
      others.push_back(other);
  }
  for (Time time = exception.when.from; time < exception.when.until; time = next_turn(others, time)) {
    Policy policy = branches;
    for (const Exception& other : others) {
      if (lies_in(other.when, time)) transfer(policy, other, pools_);
    }
    if (Obstacle obstacle = obstacle_under(policy, exception)) return obstacle;
  }
  return std::nullopt;
}

Obstacle AmendedPolicy::obstacle_under(const Policy& policy, const Exception& exception) const {
  return obstacle_to_giving(policy, cluster_, pool_named(pools_, exception.pool), exception);
}

Time next_turn(std::span<const Exception> exceptions, Time after) {
  Time next = never;
  for (const Exception& exception : exceptions) {
    for (const Time turn : {exception.when.from, exception.when.until}) {
      if (turn > after) next = std::min(next, turn);
    }
  }
  return next;
}

}  // namespace allot
