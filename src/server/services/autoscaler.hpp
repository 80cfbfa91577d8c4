// This folder runs services on a server: it reads their demand, and keeps their replicas in step with it.
#pragma once

#include <map>
#include <string>

#include "backends/backend.hpp"
#include "planner/online/online_planner.hpp"
#include "services/scaler.hpp"
#include "store/store.hpp"

namespace allot::server {

/// What looks ahead for the engine: the scaler of services, and the online planner of planned pools. Like the engine it
/// is built from the store, for one version of the policy, and is dropped when a change fails.
class Autoscaler {
 public:
  Autoscaler(Store& store, const Engine& engine, const Backend& backend);

  /// Just before the engine decides: has replicas follow their demand.
  void scale(Engine& engine, const ReplicaKeeper& keeper, Time now);
  /// After that: plans the pools of this engine, or of a copy on which something is being tried.
  void plan(Engine& engine, Time now) const;
  /// When `scale` is next due, given what the engine then decided.
  [[nodiscard]] Time wake(const Engine& engine, const Decisions& decisions, Time now) const;

  // Within a change.
  void observe(const std::string& service, const DemandSample& sample);
  /// For a new replica: its service's command, with the lowest index that is free.
  [[nodiscard]] JobCommand command_for(const Job& replica, const Engine& engine);
  /// Counts a job that the engine has been given among its service's replicas.
  void enlist(const JobRecord& record, const Policy& policy);
  /// After the run and its job have been stored.
  void note_end(const JobRecord& record, const Run& run);

  [[nodiscard]] const Scaler& scaler() const { return scaler_; }
  [[nodiscard]] const DurationForecast& durations() const { return online_planner_.durations(); }
  /// How many pods each service's Deployment should have, as of the last `scale`.
  [[nodiscard]] const std::map<std::string, int>& scales() const { return scales_; }
  [[nodiscard]] int policy_version() const { return policy_version_; }

 private:
  void learn_from_history();
  void learn(const JobRecord& finished);

  Store& store_;
  int policy_version_;
  Scaler scaler_;
  OnlinePlanner online_planner_;
  bool plans_;
  Time wake_ = never;
  std::map<std::string, int> scales_;
  std::map<std::string, std::map<int, JobId>> indexes_;  ///< For each service, the latest replica to have each.
};

}  // namespace allot::server
