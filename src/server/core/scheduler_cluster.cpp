// The Scheduler's changes to the policy, the orders, the nodes and the demand, and how it builds an engine from them.

#include <set>
#include <utility>

#include "formats/policy/policy_file.hpp"
#include "model/reservations.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/services/autoscaler.hpp"
#include "store/cluster_history.hpp"

namespace allot::server {

Policy with_orders(Policy policy, const Orders& orders, Time now) {
  for (const Reservation& reservation : orders.reservations) {
    if (reservation.when.until > now) policy.reservations.push_back(reservation);
  }
  for (const TopUp& top_up : orders.top_ups) {
    const Team* team = policy.find(top_up.team);
    if (team != nullptr && team->budget) policy.top_ups.push_back(top_up);
  }
  return policy;
}

AmendedPolicy amended_policy(Policy policy, const Cluster& cluster, const Orders& orders, Time now) {
  return {place_reservations(with_orders(std::move(policy), orders, now), cluster), cluster, now, orders.exceptions};
}

Policy Scheduler::stored_policy() const {
  const PolicyVersion version = store_.policy_in_force().value();
  return parse_policy(version.text, version.source);
}

Engine Scheduler::build_engine(Policy policy, const Orders& orders, Time time) const {
  Saved saved{.runs = store_.runs_that_count(Engine::remembers_since(policy, time)),
              .claims = store_.claims(),
              .earmarks = store_.earmarks(),
              .last_run = store_.last_run_id()};
  std::set<JobId> unended;
  for (JobRecord& record : store_.jobs({.since = never})) {
    std::erase_if(record.job.request.after, [&](JobId earlier) { return !unended.contains(earlier); });
    unended.insert(record.job.id);
    saved.jobs.push_back(std::move(record.job));
  }
  Cluster cluster = backend_.cluster();
  cluster.outages.insert(cluster.outages.end(), orders.outages.begin(), orders.outages.end());
  policy = amended_policy(std::move(policy), cluster, orders, time).in_force();
  return Engine{std::move(policy), std::move(cluster), time, saved};
}

Engine Scheduler::engine_under(Policy policy, const Orders& orders) const {
  return build_engine(std::move(policy), orders, now());
}

Engine& Scheduler::mutable_engine() {
  // It takes up where the last one left off, so that runs which ended meanwhile are charged to their true ends.
  if (!engine_) engine_ = build_engine(stored_policy(), store_.orders(), store_.clock().value_or(now()));
  return *engine_;
}

Autoscaler& Scheduler::mutable_autoscaler() {
  if (!autoscaler_) autoscaler_ = std::make_unique<Autoscaler>(store_, engine(), backend_);
  return *autoscaler_;
}

void Scheduler::rebuild_engine() {
  engine_ = engine_under(stored_policy(), store_.orders());
  withdraw_lapsed_force();
  history_is_behind_ = true;
  if (autoscaler_ && autoscaler_->policy_version() != store_.policy_in_force().value().version) autoscaler_.reset();
  if (cluster_sync_) cluster_sync_->reconsider_under_new_rules();
}

void Scheduler::apply_policy(const PolicyVersion& version, const Stakes& forced) {
  change([&] {
    store_.put(version);
    rebuild_engine();
    force_stops(forced);
  });
}

void Scheduler::set_orders(const Orders& orders, const Stakes& forced) {
  change([&] {
    store_.put(orders);
    rebuild_engine();
    force_stops(forced);
  });
}

void Scheduler::observe(const std::string& service, double demand) {
  change([&] { mutable_autoscaler().observe(service, {.time = now(), .demand = demand}); });
}

void Scheduler::reconsider() {
  change([] {});
}

void Scheduler::follow_cluster() {
  if (cluster_sync_) {
    cluster_sync_->help_rollouts();
    if (std::exchange(engine_is_stale_, false)) rebuild_engine();
    cluster_sync_->settle();
  }
  if (std::exchange(engine_is_stale_, false)) rebuild_engine();
  if (cluster_sync_) {
    for (const auto& [node, taken] : cluster_sync_->taken()) mutable_engine().set_taken(node, taken, now());
  } else {
    for (const Node& node : backend_.cluster().nodes) mutable_engine().set_taken(node.name, node.taken, now());
  }
}

void Scheduler::record_history() {
  store::ClusterHistory cluster_history{store_.database()};
  Orders orders = store_.orders();
  orders.outages = engine().cluster().outages;
  cluster_history.note(now(), orders);
  cluster_history.note(now(), engine().cluster().nodes);
}

}  // namespace allot::server
