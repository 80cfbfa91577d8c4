// The Scheduler's changes to the policy, the orders, the nodes and the demand, and how it builds an engine from them.

#include <algorithm>
#include <memory>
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

AmendedPolicy with_exceptions(Policy policy, const Cluster& cluster, const Orders& orders, Time now) {
  return {place_reservations(with_orders(std::move(policy), orders, now), cluster), cluster, now, orders.exceptions};
}

const Policy& Scheduler::stored_policy() {
  if (!stored_.policy) {
    const PolicyVersion version = store_.policy_in_force().value();
    stored_.policy = parse_policy(version.text, version.source);
  }
  return *stored_.policy;
}

const Orders& Scheduler::orders() {
  if (!stored_.orders) stored_.orders = store_.orders();
  return *stored_.orders;
}

std::shared_ptr<const AmendedPolicy> Scheduler::amended_policy() {
  engine();
  return amended_;
}

Cluster Scheduler::ordered_cluster() {
  Cluster cluster = backend_.cluster();
  cluster.outages.insert(cluster.outages.end(), orders().outages.begin(), orders().outages.end());
  return cluster;
}

Saved Scheduler::saved_runs(const Policy& policy, Time time) const {
  return {.runs = store_.runs_that_count(Engine::remembers_since(policy, time)),
          .claims = store_.claims(),
          .earmarks = store_.earmarks(),
          .last_run = store_.last_run_id()};
}

std::function<Engine()> Scheduler::engine_under(Policy policy) {
  Cluster cluster = ordered_cluster();
  policy = with_exceptions(std::move(policy), cluster, orders(), now()).in_force();
  Saved runs = saved_runs(policy, now());
  return [policy = std::move(policy), cluster = std::move(cluster), runs = std::move(runs), today = engine(),
          time = now()] {
    Saved saved = runs;
    saved.jobs.reserve(today.job_count());
    const auto is_gone = [&](JobId earlier) { return today.find(earlier) == nullptr; };
    for (const Job* job : today.jobs()) saved.jobs.emplace_back(*job).request.after.erase_if(is_gone);
    return Engine{policy, cluster, time, saved};
  };
}

void Scheduler::load_engine(Time time) {
  Cluster cluster = ordered_cluster();
  amended_ = std::make_shared<const AmendedPolicy>(with_exceptions(stored_policy(), cluster, orders(), time));
  Saved saved = saved_runs(amended_->in_force(), time);
  std::set<JobId> unended;
  for (JobRecord& record : store_.jobs({.since = never})) {
    record.job.request.after.erase_if([&](JobId earlier) { return !unended.contains(earlier); });
    unended.insert(record.job.id);
    saved.jobs.push_back(std::move(record.job));
  }
  engine_ = Engine{amended_->in_force(), std::move(cluster), time, saved};
}

Engine& Scheduler::mutable_engine() {
  // It takes up where the last one left off, so that runs which ended meanwhile are charged to their true ends.
  if (!engine_) load_engine(store_.clock().value_or(now()));
  return *engine_;
}

Autoscaler& Scheduler::mutable_autoscaler() {
  if (!autoscaler_) autoscaler_ = std::make_unique<Autoscaler>(store_, engine(), backend_);
  return *autoscaler_;
}

void Scheduler::rebuild_engine() {
  load_engine(now());
  engine_is_stale_ = false;
  history_lacks_nodes_ = true;
  if (autoscaler_ && autoscaler_->policy_version() != store_.policy_in_force().value().version) autoscaler_.reset();
  follow_new_rules();
}

void Scheduler::update_engine() {
  Cluster cluster = ordered_cluster();
  amended_ = std::make_shared<const AmendedPolicy>(with_exceptions(stored_policy(), cluster, orders(), now()));
  mutable_engine().update(amended_->in_force(), std::move(cluster), now()) ? follow_new_rules() : rebuild_engine();
}

void Scheduler::follow_new_rules() {
  withdraw_lapsed_force();
  history_is_behind_ = true;
  if (cluster_sync_) cluster_sync_->reconsider_under_new_rules();
}

void Scheduler::apply_policy(const PolicyVersion& version, const Stakes& forced) {
  change([&] {
    store_.put(version);
    stored_.policy.reset();
    rebuild_engine();
    force_stops(forced);
  });
}

void Scheduler::set_orders(const Orders& orders, const Stakes& forced) {
  change([&] {
    store_.put(orders);
    stored_.orders = orders;
    update_engine();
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
  if (std::exchange(nodes_have_changed_, false)) {
    history_lacks_nodes_ = true;
    update_engine();
  }
  if (cluster_sync_) {
    cluster_sync_->help_rollouts();
    cluster_sync_->settle();
    if (cluster_sync_->is_settling()) return;
  }
  if (engine_is_stale_) rebuild_engine();
  if (cluster_sync_) {
    for (const auto& [node, taken] : cluster_sync_->news_of_taken()) mutable_engine().set_taken(node, taken, now());
  } else {
    for (const Node& node : backend_.cluster().nodes) mutable_engine().set_taken(node.name, node.taken, now());
  }
}

void Scheduler::record_history() {
  store::ClusterHistory cluster_history{store_.database()};
  Orders with_all_outages = orders();
  with_all_outages.outages = engine().cluster().outages;
  cluster_history.note(now(), with_all_outages);
  if (std::exchange(history_lacks_nodes_, false)) cluster_history.note(now(), engine().cluster().nodes);
}

}  // namespace allot::server
