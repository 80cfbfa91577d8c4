#include "server/exceptions/request_offers.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/errors.hpp"
#include "model/exceptions/transfer.hpp"
#include "model/reservations.hpp"
#include "server/auth/permissions.hpp"
#include "server/exceptions/request_lifecycle.hpp"
#include "server/exceptions/request_rights.hpp"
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

/// It begins no sooner than now and, if it is a reservation, than its nodes can be clear.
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

bool could_give_up(const Team& team, const Exception& exception) {
  if (is_under(team.path, exception.team) || is_under(exception.team, team.path)) return false;
  if (exception.kind == Extra::budget) return team.budget.has_value();
  if (exception.kind == Extra::tier) return std::ranges::count(team.tiers, exception.tier, &TierGrant::tier) > 0;
  const auto is_in_its_pool = [&](const AmountRule& rule) { return rule.pool.empty() || rule.pool == exception.pool; };
  return moves_guarantee(exception.kind) && std::ranges::any_of(team.guarantee, is_in_its_pool);
}

/// Non-preemptible runs keep their GPUs, so the guarantee that they stand on cannot be given up.
Obstacle used_by_lasting_runs(const Exception& exception, const Engine& engine) {
  Gpus in_use;
  for (const Run* run : engine.runs()) {
    const Terms& terms = engine.find(run->job)->terms;
    const bool lasts =
        !terms.preemptible && (!terms.time_limit || run->start + *terms.time_limit > exception.when.from);
    if (lasts && run->team == exception.from && run->pool == exception.pool) in_use += run->gpus();
  }
  if (in_use == Gpus{}) return std::nullopt;
  const Policy& policy = engine.policy();
  const PoolSize pool{exception.pool, engine.cluster().gpus_in(exception.pool)};
  const Gpus guarantee = policy.guarantee(*policy.find(exception.from), pool, exception.when.from);
  if (in_use + exception.gpus <= guarantee) return std::nullopt;
  return fmt::format("team {} uses {} of its guarantee of {} in runs that cannot be preempted", exception.from,
                     in_words(in_use), guarantee.count());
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

}  // namespace

Offers::Offers(const Call& call)
    : call_{call},
      amended_{amended_policy(call.scheduler, call.scheduler.store().orders())},
      teams_{call.scheduler.engine().teams(call.scheduler.now())} {}

Offer Offers::out_of(Exception exception, const std::string& source) const {
  exception.from = source;
  const Span& when = exception.when;
  if (when.from >= when.until) {
    const std::string clear = call_.policy().zone.format(std::chrono::ceil<std::chrono::seconds>(when.from));
    return {exception, fmt::format("runs have been promised its nodes until {}, which is after its end", clear)};
  }
  Obstacle obstacle = amended_.obstacle_to(exception);
  if (!obstacle && moves_guarantee(exception.kind))
    obstacle = used_by_lasting_runs(exception, call_.scheduler.engine());
  if (!obstacle && exception.kind == Extra::budget) obstacle = already_spent(exception, teams_);
  return {std::move(exception), std::move(obstacle)};
}

std::vector<Offer> Offers::all_for(const Exception& asked) const {
  std::vector<std::string> sources{parent_of(asked.team)};
  while (sources.back() != whole_cluster) sources.push_back(parent_of(sources.back()));
  for (const Team* team : call_.policy().all_teams()) {
    if (could_give_up(*team, asked)) sources.push_back(team->path);
  }
  Exception exception = as_of_now(asked, call_.scheduler);
  std::vector<Offer> offers;
  for (const std::string& source : sources) {
    exception.from = source;
    if (!why_not_give(call_, exception)) offers.push_back(out_of(exception, source));
  }
  return offers;
}

Exception Offers::choose(const Exception& asked, const std::string& source) const {
  if (source.empty()) {
    const std::vector<Offer> offers = all_for(asked);
    for (const auto& [exception, obstacle] : offers) {
      if (!obstacle && !is_given_up(exception)) return exception;
    }
    throw BadInput{nothing_to_spare(offers, call_.caller.role)};
  }
  if (source != whole_cluster) team_named(call_.policy(), source);
  const auto [exception, obstacle] = out_of(as_of_now(asked, call_.scheduler), source);
  if (const auto why = why_not_give(call_, exception)) forbid("{}", *why);
  if (obstacle) {
    throw BadInput{
        fmt::format("{}; 'allot request show {}' lists what it could come out of", *obstacle, asked.request)};
  }
  return exception;
}

}  // namespace allot::server
