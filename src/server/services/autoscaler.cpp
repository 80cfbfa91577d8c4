#include "server/services/autoscaler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "server/core/log.hpp"
#include "server/services/replicas.hpp"
#include "store/demand.hpp"
#include "store/ids.hpp"

namespace allot::server {
namespace {

/// How many of the latest jobs are read at a start, to forecast durations.
constexpr std::int64_t jobs_to_learn_from = 5000;

/// Its services' replicas ask for what the back end will give them anyway.
Policy as_prepared(Policy policy, const Backend& backend) {
  for (Service& service : policy.services) {
    try {
      if (service.deployment.empty()) backend.prepare(service.replica, service.command);
    } catch (const BadInput& mistake) {
      log_error(fmt::format("service {}: {}", service.name, mistake.what()));
    }
  }
  return policy;
}

}  // namespace

Autoscaler::Autoscaler(Store& store, const Engine& engine, const Backend& backend)
    : store_{store},
      policy_version_{store.policy_in_force().value().version},
      scaler_{as_prepared(engine.policy(), backend), Deployments::scaled},
      plans_{!engine.policy().planned_pools.empty()} {
  for (const Service& service : engine.policy().services) {
    for (const DemandSample& sample : store::Demand{store.database()}.of(service.name))
      scaler_.observe(service.name, sample);
  }
  for (const Job* job : engine.jobs()) {
    if (!job->request.service.empty()) enlist(store.job(job->id).value(), engine.policy());
  }
  if (plans_) learn_from_history();
}

void Autoscaler::enlist(const JobRecord& record, const Policy& policy) {
  const Job& job = record.job;
  scaler_.enlist(job);
  if (!record.outside.empty()) return;
  const JobCommand command = store_.command(record.command);
  indexes_[job.request.service][replica_index(command)] = job.id;
  const Service* service = find_service(policy, job.request.service);
  if (service != nullptr && !is_current(command, *service)) scaler_.replace(job.id);
}

void Autoscaler::learn_from_history() {
  std::vector<JobRecord> finished = store_.jobs(
      {.states = {JobState::finished}, .after = store::job_before_latest(store_.database(), jobs_to_learn_from)});
  std::ranges::stable_sort(finished, {}, &JobRecord::ended);
  for (const JobRecord& record : finished) learn(record);
}

void Autoscaler::learn(const JobRecord& finished) {
  Duration ran{};
  for (const RunRecord& each : store_.runs_of(finished.job.id)) ran += each.run.end.value() - each.run.start;
  online_planner_.learn(finished.job.request, ran);
}

void Autoscaler::observe(const std::string& service, const DemandSample& sample) {
  store::Demand history{store_.database()};
  history.add(service, sample, demand_slot);
  history.forget_before(sample.time - demand_memory);
  scaler_.observe(service, sample);
}

void Autoscaler::note_end(const JobRecord& record, const Run& run) {
  scaler_.note_end(run);
  if (plans_ && record.state == JobState::finished) learn(record);
}

void Autoscaler::scale(Engine& engine, const ReplicaKeeper& keeper, Time now) {
  ScalingOrders orders = scaler_.scale(engine, keeper, now);
  scales_ = std::move(orders.scales);
  wake_ = orders.wake;
}

void Autoscaler::plan(Engine& engine, Time now) const {
  online_planner_.advise(engine, [&](Duration step, int steps) { return scaler_.outlooks(now, step, steps); }, now);
}

JobCommand Autoscaler::command_for(const Job& replica, const Engine& engine) {
  const Service& service = *find_service(engine.policy(), replica.request.service);
  const std::map<int, JobId>& taken = indexes_[service.name];
  int index = 0;
  while (taken.contains(index) && engine.find(taken.at(index)) != nullptr) ++index;
  return replica_command(service, index);
}

Time Autoscaler::wake(const Engine& engine, const Decisions& decisions, Time now) const {
  const auto is_replica = [&](const Run& run) { return !engine.find(run.job)->request.service.empty(); };
  return std::ranges::any_of(decisions.starts, is_replica) || std::ranges::any_of(decisions.stops, is_replica) ? now
                                                                                                               : wake_;
}

}  // namespace allot::server
