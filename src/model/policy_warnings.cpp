// The part of policy_checks.hpp that finds what is odd but allowed.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "model/bills/prices.hpp"
#include "model/policy_checks.hpp"
#include "model/reservations.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

bool holds_all_of(const Window& outer, const Window& inner) {
  const bool recurs_alike = outer.days == inner.days && outer.opens == inner.opens && outer.closes == inner.closes;
  return outer.from <= inner.from && inner.until <= outer.until && (!outer.recurs() || recurs_alike);
}

class Review {
 public:
  Review(const Policy& policy, std::string_view file) : policy_{&policy}, file_{file} {}

  std::vector<std::string> take_warnings() { return std::move(warnings_); }

  void of_policy() {
    if (policy_->teams.empty()) warn(0, "there are no teams, so every job will be refused");
    const std::vector<const Team*> teams = policy_->all_teams();
    for (const std::string& tier : policy_->tiers) {
      const auto has_it = [&](const Team* team) { return std::ranges::count(team->tiers, tier, &TierGrant::tier) > 0; };
      if (std::ranges::none_of(teams, has_it)) warn(0, fmt::format("tier {} is granted to no team", tier));
    }
    for (std::size_t kind = 0; kind < policy_->classes.size(); ++kind) {
      if (policy_->classes.at(kind).min_runtime > policy_->contract.max_min_runtime) {
        warn(0, fmt::format("the min_runtime of class {} is above max_min_runtime", names<WorkloadClass>.at(kind)));
      }
    }
  }

  void of_team(const Team& team) {
    of_rules(team, "guarantee", team.guarantee);
    of_rules(team, "limit", team.limit);
    of_rules(team, "per_user limit", team.per_user.limit);
    if (team.members && team.members->empty() && team.managers.empty() && team.teams.empty()) {
      warn(team.line, fmt::format("team {} has no members; remove 'members' to let anyone in", team.path));
    }
  }

  void of_team_on(const Team& team, const Cluster& cluster) {
    for (const std::string& label : team.data) {
      if (std::ranges::none_of(cluster.nodes,
                               [&](const Node& node) { return std::ranges::count(node.data, label) > 0; })) {
        warn(team.line, fmt::format("team {} is cleared for '{}', but no node has that data label", team.path, label));
      }
    }
    if (!team.budget) return;
    for (const auto& [model, weight] : team.budget->weights) {
      if (std::ranges::count(cluster.nodes, model, &Node::model) == 0) {
        warn(team.line, fmt::format("the budget of team {} weighs '{}', but no node has that model", team.path, model));
      }
    }
  }

  void of_reservation(const Reservation& reservation) {
    if (!shared_instant(reservation.when, reservation.when, policy_->zone)) {
      warn(reservation.line,
           fmt::format("reservation {} never opens: its days and hours miss its dates", reservation.name));
    }
  }

  void of_reservation_on(const Reservation& reservation, const Cluster& cluster) {
    for (const std::string& name : reservation.nodes) {
      const Node* node = cluster.find(name);
      if (node != nullptr && !may_use(*policy_, reservation.team, *node)) {
        warn(reservation.line, fmt::format("reservation {} has node {}, for whose data team {} is not cleared",
                                           reservation.name, name, reservation.team));
      }
    }
  }

  void of_prices(const PriceList& list, const Cluster* cluster) {
    const PriceRules& rules = (*policy_->prices).*list.rules;
    for (auto rule = rules.begin(); rule != rules.end(); ++rule) {
      const auto hides_it = [&](const PriceRule& earlier) {
        return earlier.covers(rule->goods()) && holds_all_of(earlier.when, rule->when);
      };
      const auto is_for = [&](const Node& node) { return rule->covers({node.pool, node.model, rule->tier}); };
      if (std::any_of(rules.begin(), rule, hides_it)) {
        warn(rule->line,
             fmt::format("this rule of prices.{} never counts, since an earlier one matches first", list.key));
      } else if (cluster != nullptr && !cluster->nodes.empty() && std::ranges::none_of(cluster->nodes, is_for)) {
        warn(rule->line, fmt::format("no node has the pool and model of this rule of prices.{}", list.key));
      }
    }
  }

 private:
  void of_rules(const Team& team, std::string_view key, const Amount& rules) {
    for (auto rule = rules.begin(); rule != rules.end(); ++rule) {
      const auto hides_it = [&](const AmountRule& earlier) {
        return (earlier.pool.empty() || earlier.pool == rule->pool) &&
               (earlier.when == Window{} || earlier.when == rule->when);
      };
      if (std::any_of(rules.begin(), rule, hides_it)) {
        warn(rule->line,
             fmt::format("this {} of team {} never counts, since an earlier rule matches first", key, team.path));
      }
    }
  }

  void warn(int line, std::string_view text) { warnings_.push_back(message_at({file_, line}, text)); }

  const Policy* policy_;
  std::string_view file_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> policy_warnings(const Policy& policy, const Cluster* cluster, std::string_view file) {
  Review review{policy, file};
  review.of_policy();
  for (const Team* team : policy.all_teams()) {
    review.of_team(*team);
    if (cluster != nullptr) review.of_team_on(*team, *cluster);
  }
  for (const Reservation& reservation : policy.reservations) {
    review.of_reservation(reservation);
    if (cluster != nullptr) review.of_reservation_on(reservation, *cluster);
  }
  for (const PriceList& list : price_lists) {
    if (policy.prices) review.of_prices(list, cluster);
  }
  return review.take_warnings();
}

}  // namespace allot
