#include "server/policy/orders.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/cluster_manager.hpp"
#include "formats/text.hpp"
#include "model/allowance.hpp"
#include "model/exceptions/transfer.hpp"
#include "model/policy_checks.hpp"
#include "server/jobs/job_names.hpp"
#include "server/policy/run_trial.hpp"
#include "server/policy/uncovered_guarantees.hpp"

namespace allot::server {
namespace {

/// With the largest budget, this is all that an allowance can hold.
constexpr GpuTime most_top_ups = std::chrono::hours{1'000'000'000};

Orders standing_orders(Scheduler& scheduler) {
  Orders orders = scheduler.orders();
  std::erase_if(orders.outages, [&](const Outage& outage) { return outage.until <= scheduler.now(); });
  return orders;
}

void edit_orders(Scheduler& scheduler, const std::function<void(Orders&)>& edit) {
  Orders orders = standing_orders(scheduler);
  edit(orders);
  scheduler.set_orders(orders);
}

void require_node(const Cluster& cluster, const std::string& node) {
  if (cluster.find(node) != nullptr) return;
  std::vector<std::string_view> known(cluster.nodes.size());
  std::ranges::transform(cluster.nodes, known.begin(), &Node::name);
  throw NotFound{fmt::format("there is no node {}; {}", in_quotes(node), suggest(node, known))};
}

NodeStatus status_in(const Engine& engine, const std::string& node, Time now) {
  require_node(engine.cluster(), node);
  std::vector<NodeStatus> all = engine.nodes(now);
  return std::move(*std::ranges::find_if(all, [&](const NodeStatus& status) { return status.node.name == node; }));
}

/// Its stakes are all that it would cost by itself, so that it can be forced after another order, or after itself.
Closure close_node(Scheduler& scheduler, const Outage& outage, Orders orders, const Consent& consent) {
  const Time now = scheduler.now();
  Engine trial = engine_of_runs(scheduler, runs_on(scheduler.engine(), outage.nodes),
                                scheduler.amended_policy()->in_force(), scheduler.backend().cluster());
  const auto close_too = [&trial, now](const std::vector<Outage>& more) {
    std::vector<Outage> outages = trial.cluster().outages;
    outages.insert(outages.end(), more.begin(), more.end());
    trial.set_outages(std::move(outages), now);
  };
  const Stakes while_open = trial.work_at_stake(now);
  close_too({outage});
  const Stakes stakes = stakes_added(while_open, trial.work_at_stake(now));
  const Stakes forced = consent.force ? stakes : Stakes{};
  if (!consent.dry_run) {
    orders.outages.push_back(outage);
    scheduler.set_orders(orders, forced);
    return {outage, node_status(scheduler, outage.nodes.front()), stakes};
  }
  close_too(orders.outages);
  for (const WorkAtStake& stake : forced) trial.force(stake.run, stake.due, now);
  return {outage, status_in(trial, outage.nodes.front(), now), stakes};
}

/// When it can be empty without force, if that is known.
Time clear_by(const NodeStatus& status) { return status.empty_by == never ? status.promised_until : status.empty_by; }

Time latest_in_the_way(Scheduler& scheduler, const Reservation& reservation,
                       const std::function<Time(const NodeStatus&)>& time_of) {
  Time latest = scheduler.now();
  const std::set<std::string_view> reserved{reservation.nodes.begin(), reservation.nodes.end()};
  for (const NodeStatus& status : scheduler.engine().nodes(scheduler.now())) {
    if (!reserved.contains(status.node.name)) continue;
    const auto in_the_way = [&](const Holder& holder) {
      return !is_under(holder.team, reservation.team) && !scheduler.engine().run_of(holder.job)->best_effort_since;
    };
    if (std::ranges::any_of(status.holders, in_the_way)) latest = std::max(latest, time_of(status));
  }
  return latest;
}

bool covers(const Outage& outage, const std::string& node) { return std::ranges::count(outage.nodes, node) > 0; }

void refuse_if_sooner(Time from, Time earliest, const Zone& zone) {
  if (from >= earliest) return;
  throw BadInput{
      fmt::format("that is too soon: runs have been promised their GPUs until {} ({}); begin then or later, "
                  "or leave out --from for the earliest time",
                  zone.format(std::chrono::ceil<std::chrono::seconds>(earliest)), zone.name())};
}

/// Those that are not over, whether or not they are suspended.
std::vector<Exception> reserving_exceptions(Scheduler& scheduler) {
  std::vector<Exception> exceptions = scheduler.orders().exceptions;
  std::erase_if(exceptions, [&](const Exception& exception) {
    return exception.kind != Extra::reservation || exception.when.until <= scheduler.now();
  });
  return exceptions;
}

/// With its nodes. Throws BadInput if it contradicts the policy or another reservation.
Reservation fitted(Scheduler& scheduler, const Reservation& reservation) {
  Policy policy = with_orders(scheduler.stored_policy(), scheduler.orders(), scheduler.now());
  // It may no longer suit the cluster.
  policy = fit_reservations(std::move(policy), scheduler.engine().cluster(), "the policy in force");
  for (const Exception& exception : reserving_exceptions(scheduler)) {
    const Reservation granted = reservation_of(exception);
    const bool holds = std::ranges::count(scheduler.policy().reservations, granted.name, &Reservation::name) > 0;
    if (holds) policy.reservations.push_back(granted);
  }
  policy.reservations.push_back(reservation);
  return fit_reservations(std::move(policy), scheduler.engine().cluster(), "").reservations.back();
}

/// The orders have the reservation in them.
Stakes stakes_of_reserving(Scheduler& scheduler, const Reservation& reservation, const Orders& orders) {
  const Engine& engine = scheduler.engine();
  const Time now = scheduler.now();
  const AmendedPolicy policy = with_exceptions(scheduler.stored_policy(), engine.cluster(), orders, now);
  Stakes with = engine_of_runs(scheduler, runs_on(engine, reservation.nodes), policy.in_force(), engine.cluster())
                    .work_at_stake(now);
  // What a limit wants of these few runs says nothing of the whole.
  std::erase_if(with, [](const WorkAtStake& stake) { return stake.cause != Outcome::reserved; });
  return stakes_added(engine.work_at_stake(now), with);
}

}  // namespace

const Team& team_named(const Policy& policy, const std::string& path) {
  if (const Team* team = policy.find(path)) return *team;
  std::vector<std::string> known;
  for (const Team* team : policy.all_teams()) known.push_back(team->path);
  throw BadInput{fmt::format("there is no team {}; {}", in_quotes(path), suggest(path, known))};
}

NodeStatus node_status(Scheduler& scheduler, const std::string& node) {
  return status_in(scheduler.engine(), node, scheduler.now());
}

Span span_of(const Schedule& schedule, Time earliest, Time now) {
  if (schedule.until && schedule.length) throw BadInput{"give an end or a duration, not both"};
  const Time from = std::max(schedule.from.value_or(earliest), now);
  const Time until = schedule.length ? schedule.from.value_or(from) + *schedule.length : schedule.until.value_or(never);
  if (until <= now) throw BadInput{"it would end in the past; give a later end"};
  if (until <= from) throw BadInput{"it would end before it begins; give a later end, or a duration"};
  return {.from = from, .until = until};
}

Closure drain(Scheduler& scheduler, const std::string& node, const Consent& consent) {
  scheduler.require_say();
  require_node(scheduler.engine().cluster(), node);
  Outage outage{.nodes = {node}, .kind = OutageKind::drain, .from = scheduler.now()};
  Orders others = standing_orders(scheduler);
  const auto earlier = std::ranges::find_if(
      others.outages, [&](const Outage& one) { return one.kind == OutageKind::drain && covers(one, node); });
  if (earlier != others.outages.end()) {
    outage = *earlier;
    others.outages.erase(earlier);
  }
  return close_node(scheduler, outage, others, consent);
}

void resume(Scheduler& scheduler, const std::string& node, bool planned_too) {
  scheduler.require_say();
  require_node(scheduler.engine().cluster(), node);
  edit_orders(scheduler, [&](Orders& orders) {
    std::erase_if(orders.outages, [&](const Outage& outage) {
      return covers(outage, node) && (planned_too || outage.from <= scheduler.now());
    });
  });
  if (Manager* manager = scheduler.backend().manager()) manager->resume(node);
}

Closure plan_maintenance(Scheduler& scheduler, const std::string& node, const Schedule& schedule,
                         const Consent& consent) {
  scheduler.require_say();
  const NodeStatus status = node_status(scheduler, node);
  const Span span = span_of(schedule, consent.force ? status.promised_until : clear_by(status), scheduler.now());
  refuse_if_sooner(span.from, status.promised_until, scheduler.policy().zone);
  Orders others = standing_orders(scheduler);
  std::erase_if(others.outages, [&](const Outage& one) {
    return one.kind == OutageKind::maintenance && covers(one, node) && one.until <= span.until &&
           std::max(one.from, scheduler.now()) == span.from;
  });
  const Outage outage{.nodes = {node}, .kind = OutageKind::maintenance, .from = span.from, .until = span.until};
  return close_node(scheduler, outage, others, consent);
}

Time earliest_opening(Scheduler& scheduler, const Reservation& reservation) {
  return latest_in_the_way(scheduler, reservation, clear_by);
}

Reserved reserve(Scheduler& scheduler, Reservation reservation, const Schedule& schedule, const Consent& consent) {
  const Time now = scheduler.now();
  const Zone zone = scheduler.policy().zone;
  team_named(scheduler.policy(), reservation.team);
  const auto set_dates = [&](Time earliest) {
    const Span span = span_of(schedule, earliest, now);
    reservation.when.from = span.from;
    reservation.when.until = span.until;
  };
  set_dates(now);
  reservation = fitted(scheduler, reservation);
  reservation.gpus.reset();

  // Only now that the nodes are chosen is it known when they can be clear.
  const Time promised = latest_in_the_way(scheduler, reservation, &NodeStatus::promised_until);
  set_dates(consent.force ? promised : earliest_opening(scheduler, reservation));
  refuse_if_sooner(reservation.when.next_open(reservation.when.from, zone), promised, zone);
  reservation = fitted(scheduler, reservation);

  Orders orders = standing_orders(scheduler);
  std::erase_if(orders.reservations, [&](const Reservation& over) { return over.when.until <= now; });
  orders.reservations.push_back(reservation);
  Reserved reserved{reservation, stakes_of_reserving(scheduler, reservation, orders),
                    uncovered_guarantees(scheduler.policy(), scheduler.engine().cluster(), reservation)};
  if (consent.dry_run) return reserved;
  if (!consent.force && !reserved.uncovered.empty()) {
    const std::string cost = stakes_in_words(scheduler, reserved.stakes);
    throw BadInput{
        fmt::format("{}; a reservation takes whole nodes, so {}, or give --force to reserve it all the same{}",
                    fmt::join(reserved.uncovered, "; "),
                    reservation.nodes.size() > 1 ? "reserve fewer of them" : "lower those guarantees",
                    cost.empty() ? "" : ", which also destroys the unsaved work of " + cost)};
  }
  scheduler.set_orders(orders, consent.force ? reserved.stakes : Stakes{});
  return reserved;
}

void remove_reservation(Scheduler& scheduler, const std::string& name) {
  edit_orders(scheduler, [&](Orders& orders) {
    if (std::erase_if(orders.reservations, [&](const Reservation& one) { return one.name == name; }) > 0) return;
    for (const Exception& exception : reserving_exceptions(scheduler)) {
      if (reservation_of(exception).name != name) continue;
      throw BadInput{fmt::format("reservation {} is an exception; 'allot request end {}' ends it", in_quotes(name),
                                 exception.request)};
    }
    std::vector<std::string> known;
    for (const Reservation& other : scheduler.policy().reservations) known.push_back(other.name);
    if (std::ranges::count(known, name) > 0) {
      throw BadInput{
          fmt::format("reservation {} is in the policy; take it out there, and apply the policy", in_quotes(name))};
    }
    throw NotFound{fmt::format("there is no reservation {}; {}", in_quotes(name), suggest(name, known))};
  });
}

void top_up(Scheduler& scheduler, const std::string& team, GpuTime amount) {
  const std::optional<Budget> budget = team_named(scheduler.policy(), team).budget;
  if (!budget)
    throw BadInput{fmt::format("team {} has no budget to top up; 'allot teams' shows those that have", team)};
  const Span* grant = std::get_if<Span>(&budget->per);
  if (grant != nullptr && (scheduler.now() < grant->from || scheduler.now() >= grant->until)) {
    throw BadInput{fmt::format("the budget of team {} is a grant for other dates; change it in the policy", team)};
  }
  if (amount <= GpuTime{}) throw BadInput{"a top-up must be more than 0 GPU-hours"};
  const Policy& policy = scheduler.policy();
  const GpuTime added = allowance_of(policy, *policy.find(team), scheduler.now()).amount - budget->amount;
  if (added + amount > most_top_ups) {
    throw BadInput{fmt::format("top-ups are limited to {:.0f} GPU-hours in a period, and team {} has had {:.0f}",
                               in_hours(most_top_ups), team, in_hours(added))};
  }
  edit_orders(scheduler, [&](Orders& orders) {
    orders.top_ups.push_back({.team = team, .amount = amount, .at = scheduler.now()});
  });
}

}  // namespace allot::server
