#include "server/exceptions/request_offers.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/errors.hpp"
#include "model/exceptions/holdings.hpp"
#include "model/exceptions/transfer.hpp"
#include "model/reservations.hpp"
#include "server/auth/permissions.hpp"
#include "server/exceptions/request_rights.hpp"
#include "server/exceptions/request_words.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

/// Whole nodes that no outage and no other reservation takes during its time, as far as there are any.
std::vector<std::string> nodes_for(const Exception& exception, const Engine& engine) {
  Cluster cluster = engine.cluster();
  for (const Outage& outage : cluster.outages) {
    if (outage.until <= exception.when.from || outage.from >= exception.when.until) continue;
    std::erase_if(cluster.nodes, [&](const Node& node) { return std::ranges::count(outage.nodes, node.name) > 0; });
  }
  Policy policy = engine.policy();
  for (Reservation& placed : policy.reservations) placed.gpus.reset();
  policy.reservations.emplace_back(reservation_of(exception)).gpus = exception.gpus;
  return place_reservations(std::move(policy), cluster).reservations.back().nodes;
}

bool could_give_up(const Team& team, const Exception& exception) {
  if (is_under(team.path, exception.team) || is_under(exception.team, team.path)) return false;
  if (exception.kind == Extra::budget) return team.budget.has_value();
  if (exception.kind == Extra::tier) return std::ranges::count(team.tiers, exception.tier, &TierGrant::tier) > 0;
  const auto is_in_its_pool = [&](const AmountRule& rule) { return rule.pool.empty() || rule.pool == exception.pool; };
  return moves_guarantee(exception.kind) && std::ranges::any_of(team.guarantee, is_in_its_pool);
}

Obstacle already_spent(const Exception& exception, const std::vector<TeamStatus>& teams) {
  const auto source = std::ranges::find(teams, exception.from, &TeamStatus::team);
  if (source == teams.end() || !source->budget || exception.when.from >= source->budget->period.until) {
    return std::nullopt;
  }
  const GpuTime left = std::max(source->budget->amount - source->budget->spent, GpuTime{});
  if (left >= exception.gpu_time) return std::nullopt;
  return fmt::format("team {} has {:.1f} GPU-hours left, not {:.10g}", exception.from, in_hours(left),
                     in_hours(exception.gpu_time));
}

/// For offers of which none has enough to spare.
std::string nothing_to_spare(const std::vector<Offer>& offers, Role role) {
  std::vector<std::string> obstacles;
  std::vector<std::string> givers;
  for (const auto& [exception, obstacle] : offers) {
    if (!obstacle) givers.push_back(exception.from);
    const bool is_worth_saying = obstacle && !is_given_up(exception) && std::ranges::count(obstacles, *obstacle) == 0;
    if (is_worth_saying) obstacles.push_back(*obstacle);
  }
  std::string remedy = role == Role::administrator ? "deny it, or make room for it in the policy"
                                                   : "deny it, or leave it to someone who controls more";
  if (!givers.empty()) remedy = fmt::format("with --out-of, one of these gives it up: {}", fmt::join(givers, ", "));
  return fmt::format("{}; {}", fmt::join(obstacles, ", and "), remedy);
}

/// The teams above, nearest first, and then the cluster.
std::vector<std::string> sources_above(const std::string& team) {
  std::vector<std::string> sources{parent_of(team)};
  while (sources.back() != whole_cluster) sources.push_back(parent_of(sources.back()));
  return sources;
}

}  // namespace

Exception as_of_now(Exception exception, Scheduler& scheduler) {
  exception.when.from = std::max(exception.when.from, scheduler.now());
  if (exception.kind != Extra::reservation) return exception;
  exception.nodes = nodes_for(exception, scheduler.engine());
  Gpus whole_nodes;
  for (const std::string& node : exception.nodes) whole_nodes += scheduler.engine().cluster().find(node)->capacity.gpus;
  exception.gpus = std::max(exception.gpus, whole_nodes);
  exception.when.from = std::max(exception.when.from, earliest_opening(scheduler, reservation_of(exception)));
  return exception;
}

Offers::Offers(const Call& call)
    : caller_{call.caller},
      now_{call.scheduler.now()},
      policy_{call.policy()},
      amended_{call.scheduler.amended_policy()},
      pools_{pool_sizes(call.scheduler.engine().cluster())},
      teams_{call.scheduler.engine().teams(now_)} {
  const Engine& engine = call.scheduler.engine();
  for (const Run* run : engine.runs()) {
    const Terms& terms = engine.find(run->job)->terms;
    if (terms.preemptible) continue;
    lasting_[run->team].push_back({run->pool, run->gpus(), terms.time_limit ? run->start + *terms.time_limit : never});
  }
}

/// Non-preemptible runs keep their GPUs, so the guarantee that they stand on cannot be given up.
Obstacle Offers::used_by_lasting_runs(const Exception& exception) const {
  if (!lasting_.contains(exception.from)) return std::nullopt;
  Gpus in_use;
  for (const LastingRun& run : lasting_.at(exception.from)) {
    if (run.ends > exception.when.from && run.pool == exception.pool) in_use += run.gpus;
  }
  if (in_use == Gpus{}) return std::nullopt;
  const Gpus guarantee =
      policy_.guarantee(*policy_.find(exception.from), pool_named(pools_, exception.pool), exception.when.from);
  if (in_use + exception.gpus <= guarantee) return std::nullopt;
  return fmt::format("team {} uses {} of its guarantee of {} in runs that cannot be preempted", exception.from,
                     in_words(in_use), guarantee.count());
}

Offer Offers::out_of(Exception exception, const std::string& source) const {
  exception.from = source;
  const Span& when = exception.when;
  if (when.from >= when.until) {
    const std::string clear = policy_.zone.format(std::chrono::ceil<std::chrono::seconds>(when.from));
    return {exception, fmt::format("runs have been promised its nodes until {}, which is after its end", clear)};
  }
  Obstacle obstacle = amended_->obstacle_to(exception);
  if (!obstacle && moves_guarantee(exception.kind)) obstacle = used_by_lasting_runs(exception);
  if (!obstacle && exception.kind == Extra::budget) obstacle = already_spent(exception, teams_);
  return {std::move(exception), std::move(obstacle)};
}

std::vector<Offer> Offers::out_of_each(const Exception& asked, const std::vector<std::string>& sources) const {
  Exception exception = asked;
  std::vector<Offer> offers;
  for (const std::string& source : sources) {
    exception.from = source;
    if (!why_not_give(caller_, policy_, exception)) offers.push_back(out_of(exception, source));
  }
  return offers;
}

std::vector<Offer> Offers::all_for(const Exception& asked) const {
  std::vector<std::string> sources = sources_above(asked.team);
  for (const Team* team : policy_.all_teams()) {
    if (could_give_up(*team, asked)) sources.push_back(team->path);
  }
  return out_of_each(asked, sources);
}

std::string Offers::describe(const Offer& offer) const {
  return offer.obstacle ? *offer.obstacle : transfer_in_words(offer.exception, policy_, now_);
}

Exception Offers::choose(const Exception& asked, const std::string& source) const {
  if (source.empty()) {
    for (const auto& [exception, obstacle] : out_of_each(asked, sources_above(asked.team))) {
      if (!obstacle) return exception;
    }
    throw BadInput{nothing_to_spare(all_for(asked), caller_.role)};
  }
  if (source != whole_cluster) team_named(policy_, source);
  const auto [exception, obstacle] = out_of(asked, source);
  if (const auto why = why_not_give(caller_, policy_, exception)) forbid("{}", *why);
  if (obstacle) {
    throw BadInput{
        fmt::format("{}; 'allot request show {}' lists what it could come out of", *obstacle, asked.request)};
  }
  return exception;
}

}  // namespace allot::server
