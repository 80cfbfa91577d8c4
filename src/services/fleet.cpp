#include "services/fleet.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "model/openings.hpp"

namespace allot::services {
namespace {

int count(const auto& list) { return static_cast<int>(list.size()); }

/// The nodes that outages and other teams' reservations close to a team, now or next.
std::vector<Opening> closures_for(const Engine& engine, const std::string& team, Time now) {
  const Cluster& cluster = engine.cluster();
  std::vector<Opening> closures;
  for (const Outage& outage : cluster.outages) {
    const bool is_known = outage.kind == OutageKind::maintenance || outage.from <= now;
    if (is_known && outage.until > now) closures.push_back({{outage.from, outage.until}, outage.nodes});
  }
  for (const Reservation& reservation : engine.policy().reservations) {
    if (is_under(team, reservation.team)) continue;
    if (std::optional<Opening> opening = opening_at(now, reservation, engine.policy(), cluster.nodes, cluster.outages))
      closures.push_back(std::move(*opening));
  }
  return closures;
}

/// When the first of a run's nodes closes.
Time closes_at(const Run& run, const std::vector<Opening>& closures) {
  Time first = never;
  for (const Opening& closure : closures) {
    if (run.is_on_any(closure.nodes)) first = std::min(first, closure.span.from);
  }
  return first;
}

/// What stays on each node, as replicas are chosen to go.
class Tenancy {
 public:
  Tenancy(const Engine& engine, const std::string& service, const std::vector<RunId>& going, Time now) {
    for (const NodeStatus& status : engine.nodes(now)) {
      Tenants& tenants = nodes_[status.node.name];
      for (const Holder& holder : status.holders) {
        if (holder.stopping || std::ranges::count(going, engine.run_of(holder.job)->id) > 0) continue;
        const std::string& of = engine.find(holder.job)->request.service;
        tenants.all += holder.gpus;
        if (!of.empty()) tenants.replicas += holder.gpus;
        if (of == service) tenants.own += holder.gpus;
      }
    }
  }

  /// The lower goes first: on a node that the `surplus` can free, else on one with few replicas, which so gather on
  /// few nodes and leave the others to jobs that end.
  [[nodiscard]] auto rank(const Run& run, Gpus surplus) const {
    const Tenants tenants = run.parts.empty() ? Tenants{} : nodes_.at(run.parts.front().node);
    const bool frees_node = tenants.all == tenants.own && tenants.own <= surplus;
    return std::tuple{!frees_node, tenants.replicas, tenants.all, -number(run.id)};
  }

  void remove(const Run& run) {
    for (const Part& part : run.parts) {
      Tenants& tenants = nodes_.at(part.node);
      for (Gpus* held : {&tenants.all, &tenants.replicas, &tenants.own}) *held -= part.resources.gpus;
    }
  }

 private:
  struct Tenants {
    Gpus all;
    Gpus replicas;
    Gpus own;
  };

  std::map<std::string, Tenants> nodes_;
};

}  // namespace

void Fleet::enlist(const Job& job) {
  // A server names and numbers its jobs, and gives them a user, in its own way.
  const auto asks = [](const JobRequest& request) {
    return std::tie(request.team, request.resources, request.tier, request.pools, request.gpu_models,
                    request.gpu_memory, request.data);
  };
  const JobRequest& wanted = target_.service().replica;
  const bool differs = asks(job.request) != asks(wanted) || (!wanted.user.empty() && wanted.user != job.request.user);
  is_outdated_[job.id] = differs && !is_deployed();
}

void Fleet::replace(JobId job) {
  if (const auto found = is_outdated_.find(job); found != is_outdated_.end()) found->second = true;
}

void Fleet::note_end(const Run& run) {
  if (is_outdated_.contains(run.job) && run.outcome == Outcome::finished && !is_deployed()) {
    backoff_.note_crash(run.start, run.end.value_or(run.start));
  }
}

Fleet::Roll Fleet::call_roll(const Engine& engine, Time now) const {
  Roll roll;
  std::map<std::string, std::vector<Opening>> closures;  // By team, which a new policy may have changed.
  for (const auto& [id, is_outdated] : is_outdated_) {
    const Job* job = engine.find(id);
    const Run* run = engine.run_of(id);
    if (job != nullptr && run == nullptr) (is_outdated ? roll.obsolete : roll.waiting).push_back(job);
    if (job == nullptr || run == nullptr || run->stop) continue;
    if (!closures.contains(run->team)) closures[run->team] = closures_for(engine, run->team, now);
    // The engine starts no replica on a node that closes within its minimum runtime, which is its lead time.
    const Time closes = closes_at(*run, closures[run->team]);
    const Time leaves = closes == never ? never : closes - job->terms.grace - job->terms.min_runtime;
    if (is_outdated || leaves <= now) {
      roll.leaving.push_back(run);
      continue;
    }
    roll.staying.push_back(run);
    roll.warm += is_warm(*run, now) ? 1 : 0;
    roll.changes =
        std::min({roll.changes, leaves, is_warm(*run, now) ? never : run->start + target_.service().warm_up});
  }
  return roll;
}

void Fleet::decide(const Engine& engine, Time now, ScalingOrders& orders) {
  std::erase_if(is_outdated_, [&](const auto& replica) { return engine.find(replica.first) == nullptr; });
  Roll roll = call_roll(engine, now);
  const int coming = count(roll.waiting) + count(roll.staying);
  const int present = std::max(coming + count(roll.obsolete), roll.warm + count(roll.leaving));
  target_.update(engine, count(roll.staying) + count(roll.leaving), present, now);

  orders.peaks[name()] = target_.peaks();
  for (const Job* job : roll.obsolete) orders.withdraw.push_back(job->id);
  refusal_.reset();
  if (is_deployed()) {
    orders.scales[target_.service().deployment] = target_.wanted() + std::min(count(roll.leaving), short_of(roll));
  } else if (coming < target_.wanted()) {
    grow(engine, target_.wanted() - coming, now, orders);
  } else {
    shrink(engine, roll, coming - target_.wanted(), now, orders);
  }
  hand_over(roll, now, orders);
  orders.wake = std::min({orders.wake, roll.changes, target_.next_change(now), backoff_.retry(now).value_or(never)});
}

void Fleet::grow(const Engine& engine, int missing, Time now, ScalingOrders& orders) {
  const JobRequest& replica = target_.service().replica;
  const auto verdict = engine.admit({}, replica, now, Authority::administrator);
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) {
    refusal_ = refusal->message;
    return;
  }
  for (missing -= backoff_.withheld(now); missing > 0; --missing) orders.submit.push_back(replica);
}

/// Those go first that are furthest from serving.
void Fleet::shrink(const Engine& engine, Roll& roll, int surplus, Time now, ScalingOrders& orders) const {
  for (; surplus > 0 && !roll.waiting.empty(); --surplus, roll.waiting.pop_back()) {
    orders.withdraw.push_back(roll.waiting.back()->id);
  }
  if (surplus == 0) return;
  Tenancy tenancy{engine, name(), orders.stop, now};
  for (; surplus > 0; --surplus) {
    const auto next = std::ranges::min_element(roll.staying, {}, [&](const Run* run) {
      const Duration to_go = std::max(run->start + target_.service().warm_up - now, Duration{});
      return std::pair{-to_go, tenancy.rank(*run, surplus * run->gpus())};
    });
    tenancy.remove(**next);
    orders.stop.push_back((*next)->id);
    roll.staying.erase(next);
  }
}

/// A replica that is leaving serves until another is warm in its place.
void Fleet::hand_over(const Roll& roll, Time now, ScalingOrders& orders) const {
  const int needed = short_of(roll);
  for (int i = needed; i < count(roll.leaving); ++i) orders.stop.push_back(roll.leaving[i]->id);

  // Where there is no room for both, one outdated replica at a time makes room for its successor.
  const bool is_stalled = !roll.waiting.empty() && roll.warm == count(roll.staying) && count(roll.leaving) == needed;
  const auto outdated = std::ranges::find_if(roll.leaving, [&](const Run* run) { return is_outdated_.at(run->job); });
  if (!is_stalled || outdated == roll.leaving.end()) return;
  const Time due = roll.waiting.front()->submitted + target_.lead_to_borrow();
  if (due <= now) {
    orders.stop.push_back((*outdated)->id);
  } else {
    orders.wake = std::min(orders.wake, due);
  }
}

ServiceStatus Fleet::status(const Engine& engine, Time now) const {
  const Roll roll = call_roll(engine, now);
  const DemandForecast& forecast = target_.forecast();
  const int serving = roll.warm + static_cast<int>(std::ranges::count_if(
                                      roll.leaving, [&](const Run* run) { return is_warm(*run, now); }));
  return {.name = name(),
          .team = target_.service().replica.team,
          .demand = forecast.latest(),
          .quiet = target_.is_quiet(now),
          .forecast = target_.is_quiet(now) ? std::nullopt : std::optional{forecast.at(now + target_.lead()).high},
          .wanted = target_.wanted(),
          .waiting = count(roll.waiting) + count(roll.obsolete),
          .warming = count(roll.staying) + count(roll.leaving) - serving,
          .serving = serving,
          .leaving = count(roll.leaving),
          .crashes = backoff_.crashes(now),
          .retry = backoff_.retry(now),
          .refusal = refusal_,
          .accuracy = forecast.accuracy()};
}

}  // namespace allot::services
