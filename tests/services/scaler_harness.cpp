#include "services/scaler_harness.hpp"

#include <algorithm>
#include <utility>

namespace allot::lab {
namespace {

Engine make_engine(Rig rig, std::vector<Service> services) {
  for (int i = 1; i <= rig.nodes; ++i) {
    rig.cluster.nodes.push_back({.name = "n-" + std::to_string(i), .capacity = {8_gpus, plenty, plenty}});
  }
  rig.policy.teams = std::move(rig.teams);
  rig.policy.services = std::move(services);
  return {std::move(rig.policy), std::move(rig.cluster), Time{}};
}

}  // namespace

ScalerHarness::ScalerHarness(Rig rig, std::vector<Service> services)
    : engine_{make_engine(std::move(rig), std::move(services))}, scaler_{engine_.policy()} {}

ScalerHarness& ScalerHarness::follow(Signal signal) {
  signal_ = std::move(signal);
  next_sample_ = now_;
  return after(0s);
}

JobId ScalerHarness::submit(const std::string& team, int gpus, JobRequest request) {
  request.team = team;
  request.resources.gpus = Gpus{gpus};
  request.checkpoints = request.checkpoints.value_or(true);
  const JobId id = next_id();
  add(std::get<Job>(engine_.admit(id, request, now_)));
  after(0s);
  return id;
}

void ScalerHarness::add(const Job& job) {
  is_replica_[job.id] = !job.request.service.empty();
  engine_.submit(job);
}

ScalerHarness& ScalerHarness::after(Duration duration) {
  const Time until = now_ + duration;
  for (Time next = now_; next <= until; next = std::min(wake_, next_sample_)) {
    now_ = next;
    if (next_sample_ <= now_) {
      next_sample_ += 1min;
      if (const std::optional<double> demand = signal_(now_.time_since_epoch())) {
        scaler_.observe("chat", samples_.emplace_back(DemandSample{now_, *demand}));
      }
    }
    while (act()) {
    }
    if (!engine_.policy().services.empty()) fewest_serving_ = std::min(fewest_serving_, status().serving);
  }
  now_ = until;
  return *this;
}

bool ScalerHarness::act() {
  const ReplicaKeeper keeper{.next_id = [&] { return next_id(); },
                             .submit = [&](const Job& job) { add(job); },
                             .withdraw = [&](JobId job) { engine_.withdraw(job, now_); },
                             .stop = [&](RunId run, Outcome why) { engine_.stop(run, why, now_); }};
  const ScalingOrders orders = scaler_.scale(engine_, keeper, now_);
  const Decisions decisions = engine_.decide(now_);
  wake_ = std::min(orders.wake, decisions.wake);
  for (const Run& run : decisions.starts) runs_[run.id] = run;
  for (const RunId run : orders.stop) end(run, Exit::stopped);
  for (const Run& run : decisions.stops) end(run.id, Exit::stopped);
  return !orders.stop.empty() || !decisions.starts.empty() || !decisions.stops.empty();
}

void ScalerHarness::end(RunId run, Exit exit) {
  runs_[run] = engine_.end_run(run, exit, now_).value().run;
  scaler_.note_end(runs_[run]);
}

ScalerHarness& ScalerHarness::outage(const Outage& outage) {
  engine_.set_outages({outage}, now_);
  return after(0s);
}

void ScalerHarness::restart(const std::function<void(Policy&)>& change) {
  Saved saved{.claims = engine_.claims()};
  for (const auto& [id, is_replica] : is_replica_) {
    if (const Job* job = engine_.find(id)) saved.jobs.push_back(*job);
  }
  for (const auto& [id, run] : runs_) saved.runs.push_back(run);
  Policy policy = engine_.policy();
  if (change) change(policy);
  engine_ = Engine{policy, engine_.cluster(), now_, saved};
  scaler_ = Scaler{policy};
  for (const DemandSample& sample : samples_) scaler_.observe("chat", sample);
  for (const Job& job : saved.jobs) scaler_.enlist(job);
  after(0s);
}

std::vector<Run> ScalerHarness::runs_of(JobId job) const {
  std::vector<Run> found;
  for (const auto& [id, run] : runs_) {
    if (run.job == job) found.push_back(run);
  }
  return found;
}

std::vector<Run> ScalerHarness::replicas() const {
  std::vector<Run> found;
  for (const auto& [id, run] : runs_) {
    if (is_replica_.at(run.job)) found.push_back(run);
  }
  return found;
}

std::size_t ScalerHarness::replicas_that(Outcome outcome) const {
  return std::ranges::count(replicas(), outcome, &Run::outcome);
}

}  // namespace allot::lab
