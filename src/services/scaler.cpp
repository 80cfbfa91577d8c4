#include "services/scaler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "model/source_location.hpp"
#include "services/fleet.hpp"

namespace allot {

using services::Fleet;

struct Scaler::Fleets {
  std::vector<Fleet> all;
  std::vector<JobId> orphans;  ///< Replicas of services that the policy no longer has.

  Fleet* find(std::string_view service) {
    const auto found = std::ranges::find(all, service, &Fleet::name);
    return found == all.end() ? nullptr : &*found;
  }
};

Scaler::Scaler(const Policy& policy, Deployments deployments) : fleets_{std::make_unique<Fleets>()} {
  for (Service service : policy.services) {
    if (deployments == Deployments::ignored) service.deployment.clear();
    fleets_->all.emplace_back(policy, service);
  }
}
Scaler::Scaler(Scaler&& other) noexcept = default;
Scaler& Scaler::operator=(Scaler&& other) noexcept = default;
Scaler::~Scaler() = default;

bool Scaler::observe(std::string_view service, const DemandSample& sample) {
  Fleet* fleet = fleets_->find(service);
  if (fleet != nullptr) fleet->observe(sample);
  return fleet != nullptr;
}

void Scaler::enlist(const Job& job) {
  if (Fleet* fleet = fleets_->find(job.request.service)) {
    fleet->enlist(job);
  } else if (!job.request.service.empty()) {
    fleets_->orphans.push_back(job.id);
  }
}

void Scaler::replace(JobId job) {
  for (Fleet& fleet : fleets_->all) fleet.replace(job);
}

void Scaler::note_end(const Run& run) {
  for (Fleet& fleet : fleets_->all) fleet.note_end(run);
}

ScalingOrders Scaler::scale(Engine& engine, const ReplicaKeeper& keeper, Time now) {
  ScalingOrders orders;
  for (const JobId job : std::exchange(fleets_->orphans, {})) {
    const Run* run = engine.run_of(job);
    if (engine.find(job) == nullptr || engine.find(job)->request.service.empty()) continue;
    if (run == nullptr) orders.withdraw.push_back(job);
    if (run != nullptr && !run->stop) orders.stop.push_back(run->id);
  }
  for (Fleet& fleet : fleets_->all) fleet.decide(engine, now, orders);

  for (const auto& [service, peaks] : orders.peaks) engine.set_peaks(service, peaks, now);
  for (const JobId job : orders.withdraw) keeper.withdraw(job);
  for (const RunId run : orders.stop) keeper.stop(run, Outcome::scaled);
  for (const JobRequest& request : orders.submit) {
    // A fleet orders no replica that the engine would refuse.
    const Job job = std::get<Job>(engine.admit(keeper.next_id(), request, now, Authority::administrator));
    enlist(job);
    keeper.submit(job);
  }
  return orders;
}

std::vector<ServiceStatus> Scaler::statuses(const Engine& engine, Time now) const {
  std::vector<ServiceStatus> statuses;
  statuses.reserve(fleets_->all.size());
  for (const Fleet& fleet : fleets_->all) statuses.push_back(fleet.status(engine, now));
  return statuses;
}

std::vector<Outlook> Scaler::outlooks(Time now, Duration step, int steps) const {
  std::vector<Outlook> outlooks;
  outlooks.reserve(fleets_->all.size());
  for (const Fleet& fleet : fleets_->all) outlooks.push_back({fleet.name(), fleet.target().outlook(now, step, steps)});
  return outlooks;
}

Prediction Scaler::predict(std::string_view service, Time time) const {
  const auto fleet = std::ranges::find(fleets_->all, service, &Fleet::name);
  ensure(fleet != fleets_->all.end(), "the service is in the policy");
  return fleet->target().forecast().at(time);
}

void check_services(const Policy& policy, const Cluster& cluster, std::string_view file, Time now) {
  if (policy.services.empty()) return;
  const Engine engine{policy, cluster, now};
  for (const Service& service : policy.services) {
    const auto verdict = engine.admit({}, service.replica, now, Authority::administrator);
    if (const auto* refusal = std::get_if<Refusal>(&verdict)) {
      refuse_at({file, service.line},
                fmt::format("a replica of service {} could never start: {}", service.name, refusal->message));
    }
  }
}

}  // namespace allot
