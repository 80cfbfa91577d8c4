#include "model/exceptions/obstacles.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "model/calendar_bounds.hpp"
#include "model/exceptions/holdings.hpp"
#include "model/exceptions/transfer.hpp"
#include "model/reservations.hpp"

namespace allot {
namespace {

Obstacle unknown_team(const Policy& policy, const std::string& path) {
  if (policy.find(path) != nullptr) return std::nullopt;
  return fmt::format("the policy has no team {}", path);
}

/// One exception against one policy, which has its team.
class ExceptionCheck {
 public:
  ExceptionCheck(const Policy& policy, const Cluster& cluster, PoolSize pool, const Exception& exception)
      : policy_{policy},
        cluster_{cluster},
        asked_{exception},
        lineage_{policy.lineage(exception.team)},
        team_{*lineage_.back()},
        pool_{std::move(pool)} {}

  [[nodiscard]] Obstacle to_asking() const {
    const bool is_for_leaves = asked_.kind != Extra::limit && asked_.kind != Extra::budget;
    if (is_for_leaves && !team_.teams.empty()) {
      return fmt::format("team {} has teams of its own, and a {} is for one of those", team_.path,
                         name_of(asked_.kind));
    }
    if (asked_.kind == Extra::budget) return no_budget_to_raise();
    if (asked_.kind == Extra::tier) return no_tier_to_grant();
    if (asked_.kind == Extra::limit) return no_limit_to_raise();
    if (asked_.gpus <= pool_.gpus) return std::nullopt;
    return fmt::format("{} has only {}", pool_.name == default_pool ? "the pool" : "pool " + pool_.name,
                       in_words(pool_.gpus));
  }

  [[nodiscard]] Obstacle to_giving() const {
    if (asked_.kind == Extra::budget) return short_of_budget();
    if (asked_.kind == Extra::tier) return short_of_tier();
    if (Obstacle obstacle = asked_.kind == Extra::reservation ? short_of_nodes() : std::nullopt) return obstacle;
    for (const Time time : moments()) {
      Obstacle obstacle = asked_.kind == Extra::limit ? over_a_limit_above(time) : short_of_guarantee(time);
      if (!obstacle) continue;
      if (time == asked_.when.from) return obstacle;
      return fmt::format("at {}, {}", policy_.zone.format(std::chrono::floor<std::chrono::seconds>(time)), *obstacle);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool is_raised(const Team& team) const { return effect_on(team.path, asked_) > 0; }

  /// Instants among which is the first at which a guarantee or a limit is in the way. Others' calendars play no part.
  [[nodiscard]] std::vector<Time> moments() const {
    const bool is_guarantee = moves_guarantee(asked_.kind);
    Amount rules;
    for (const Team* level : lineage_) {
      if (level->limit.empty() || (is_guarantee && !is_raised(*level))) continue;
      rules.insert(rules.end(), level->limit.begin(), level->limit.end());
      if (is_guarantee) std::ranges::copy(guarantees_of({level, 1}), std::back_inserter(rules));
    }
    std::vector<Time> times = policy_.samples(rules, asked_.when.from, asked_.when.until);
    const Team* source = asked_.from == whole_cluster ? nullptr : policy_.find(asked_.from);
    const auto shortage =
        is_guarantee ? first_shortage(policy_, source, pool_, asked_.when, asked_.gpus) : std::nullopt;
    if (shortage) times.insert(std::ranges::lower_bound(times, *shortage), *shortage);
    return times;
  }

  [[nodiscard]] Obstacle no_limit_to_raise() const {
    const auto is_limited = [&](Time time) { return policy_.limit(team_, pool_, time) != no_limit; };
    if (std::ranges::any_of(policy_.samples(team_.limit, asked_.when.from, asked_.when.until), is_limited))
      return std::nullopt;
    return fmt::format("team {} has no limit of its own to raise", team_.path);
  }

  [[nodiscard]] Obstacle no_budget_to_raise() const {
    if (!team_.budget) return fmt::format("team {} has no budget of its own to add to", team_.path);
    const Span period = period_of(*team_.budget, asked_.when.from, policy_.zone);
    if (lies_in(period, asked_.when.from)) return std::nullopt;
    return fmt::format("the budget of team {} is a grant for other dates", team_.path);
  }

  [[nodiscard]] Obstacle no_tier_to_grant() const {
    if (std::ranges::count(policy_.tiers, asked_.tier) == 0) {
      return fmt::format("the policy has no tier '{}' above normal{}", asked_.tier,
                         policy_.tiers.empty() ? "" : "; " + suggest(asked_.tier, policy_.tiers));
    }
    if (tier_bound(policy_, team_.path, asked_.tier) != no_limit) return std::nullopt;
    return fmt::format("team {} already has the tier {}, for any number of GPUs", team_.path, asked_.tier);
  }

  [[nodiscard]] Obstacle short_of_guarantee(Time time) const {
    if (const Gpus spare = spare_guarantee(policy_, asked_.from, pool_, time); spare < asked_.gpus) {
      return fmt::format("{} has {} to {}, not {}", source_in_words(asked_), in_words(spare),
                         is_given_up(asked_) ? "give up" : "spare", asked_.gpus.count());
    }
    for (const Team* level : lineage_) {
      if (level->limit.empty() || !is_raised(*level)) continue;
      const Gpus raised = policy_.guarantee(*level, pool_, time) + asked_.gpus;
      if (const Gpus limit = policy_.limit(*level, pool_, time); raised > limit) {
        return fmt::format("a guarantee of {} would be above the limit of team {}, which is {}", in_words(raised),
                           level->path, limit.count());
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Obstacle over_a_limit_above(Time time) const {
    if (is_given_up(asked_)) return "a limit comes from a team above, and no other team gives it up";
    const Gpus own = policy_.limit(team_, pool_, time);
    if (own == no_limit) return std::nullopt;
    for (const Team* level : lineage_) {
      const Gpus limit = policy_.limit(*level, pool_, time);
      if (own + asked_.gpus <= (is_raised(*level) ? limit + asked_.gpus : limit)) continue;
      return fmt::format("a limit of {} would be above that of team {}, which is {}", in_words(own + asked_.gpus),
                         level->path, limit.count());
    }
    return std::nullopt;
  }

  [[nodiscard]] Obstacle short_of_nodes() const {
    const Reservation wanted = reservation_of(asked_);
    for (const Reservation& other : policy_.reservations) {
      const auto shared = std::ranges::find_first_of(wanted.nodes, other.nodes);
      if (shared == wanted.nodes.end() || !shared_instant(wanted.when, other.when, policy_.zone)) continue;
      return fmt::format("node {} is also in the reservation {}", *shared, other.name);
    }
    Gpus found;
    for (const std::string& name : wanted.nodes) {
      const Node* node = cluster_.find(name);
      if (node == nullptr || node->pool != pool_.name || !may_use(policy_, team_.path, *node)) {
        return fmt::format("node {} is no longer open to team {}", name, team_.path);
      }
      found += node->capacity.gpus;
    }
    if (found >= asked_.gpus) return std::nullopt;
    return fmt::format("the nodes that can be reserved for all that time have {}, not {}", in_words(found),
                       asked_.gpus.count());
  }

  [[nodiscard]] Obstacle short_of_budget() const {
    const std::vector<const Team*> above = policy_.lineage(asked_.from);
    const auto has_budget = [](const Team* level) { return level->budget.has_value(); };
    if (!is_given_up(asked_) && std::ranges::none_of(above, has_budget)) return std::nullopt;  // Nothing caps it.
    const Team& source = *above.back();
    if (!source.budget) return fmt::format("team {} has no budget of its own to give from", source.path);
    if (is_given_up(asked_) &&
        (source.budget->per != team_.budget->per || source.budget->weights != team_.budget->weights)) {
      return fmt::format("the budget of team {} has other periods or weights than that of {}", source.path, team_.path);
    }
    for (const Team* level : above) {
      if (level != &source && (!level->budget || effect_on(level->path, asked_) == 0)) continue;
      const Time time = asked_.when.from;
      const GpuTime spare = level == &source ? spare_budget(policy_, source, time) : budget_at(policy_, *level, time);
      if (spare >= asked_.gpu_time) continue;
      return fmt::format("team {} has {:.10g} GPU-hours to {}, not {:.10g}", level->path, in_hours(spare),
                         is_given_up(asked_) ? "give up" : "spare", in_hours(asked_.gpu_time));
    }
    return std::nullopt;
  }

  [[nodiscard]] Obstacle short_of_tier() const {
    if (asked_.from != whole_cluster && !tier_bound(policy_, asked_.from, asked_.tier)) {
      return fmt::format("team {} does not have the tier {}", asked_.from, asked_.tier);
    }
    const Gpus raised = tier_bound(policy_, team_.path, asked_.tier).value_or(Gpus{}) + asked_.gpus;
    for (const Team* level : policy_.all_teams()) {
      const auto grant = std::ranges::find(level->tiers, asked_.tier, &TierGrant::tier);
      const bool is_lowered = effect_on(level->path, asked_) < 0;
      if (grant == level->tiers.end() && is_lowered && level->path == asked_.from) {
        return fmt::format("team {} has no grant of its own of the tier {}", level->path, asked_.tier);
      }
      if (grant == level->tiers.end() || !grant->gpus || is_raised(*level)) continue;
      if (is_lowered && *grant->gpus < asked_.gpus) {
        return fmt::format("team {} has the tier {} for {}, not {}", level->path, asked_.tier, in_words(*grant->gpus),
                           asked_.gpus.count());
      }
      if (is_under(team_.path, level->path) && *grant->gpus < raised) {
        return fmt::format("team {} would have {} at the tier {}, and {} above it has only {}", team_.path,
                           in_words(raised), asked_.tier, level->path, grant->gpus->count());
      }
    }
    return std::nullopt;
  }

  const Policy& policy_;
  const Cluster& cluster_;
  const Exception& asked_;
  std::vector<const Team*> lineage_;
  const Team& team_;
  PoolSize pool_;
};

}  // namespace

Obstacle obstacle_to_asking(const Policy& policy, const Cluster& cluster, const Exception& exception) {
  if (Obstacle obstacle = unknown_team(policy, exception.team)) return obstacle;
  return ExceptionCheck{policy, cluster, {exception.pool, cluster.gpus_in(exception.pool)}, exception}.to_asking();
}

Obstacle obstacle_to_giving(const Policy& policy, const Cluster& cluster, const PoolSize& pool,
                            const Exception& exception) {
  if (Obstacle obstacle = unknown_team(policy, exception.team)) return obstacle;
  const ExceptionCheck check{policy, cluster, pool, exception};
  if (Obstacle obstacle = check.to_asking()) return obstacle;
  if (Obstacle obstacle = exception.from == whole_cluster ? std::nullopt : unknown_team(policy, exception.from)) {
    return obstacle;
  }
  if (is_under(exception.from, exception.team)) return fmt::format("team {} cannot give to itself", exception.team);
  return check.to_giving();
}

std::string source_in_words(const Exception& exception) {
  return exception.from == whole_cluster ? "the cluster" : "team " + exception.from;
}

}  // namespace allot
