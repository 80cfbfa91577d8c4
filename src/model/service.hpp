// A team's real-time service, whose replicas follow its demand. Each replica is a job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"
#include "model/job_command.hpp"

namespace allot {

/// Where a server reads a service's demand, if that is not pushed to it.
struct DemandQuery {
  std::string url;  ///< Of a Prometheus server.
  std::string query;

  friend bool operator==(const DemandQuery&, const DemandQuery&) = default;
};

struct Service {
  std::string name;
  /// What each replica asks for: its team, resources, pools, models, data label and tier. Its `user` runs the command.
  JobRequest replica;
  int min_replicas = 0;
  int max_replicas = 1;
  Duration warm_up{};      ///< From a replica's start until it serves.
  double per_replica = 1;  ///< The demand that one replica meets, in the demand's own unit.
  double quantile = 0.95;  ///< Of the forecast that is kept ready for.
  JobCommand command;      ///< A replay needs none.
  std::optional<DemandQuery> prometheus;
  std::string deployment;  ///< On Kubernetes, "NAMESPACE/NAME". Its pods are the replicas, and there is no command.
  int line = 0;
};

/// A service's demand at one time, in its own unit.
struct DemandSample {
  Time time;
  double demand = 0;
};

/// How many replicas a service is expected to want running, those that warm up included.
struct Outlook {
  std::string service;
  std::vector<int> replicas;  ///< For each of the steps that were asked for; the first is now.
};

/// The most replicas that a service is expected to want at once, between now and each of the coming hours.
struct DemandPeaks {
  Time from;
  std::vector<int> replicas;  ///< It never falls. The last stands for all later times too.

  friend bool operator==(const DemandPeaks&, const DemandPeaks&) = default;
};

/// A pool in which a plan takes the place of the queue.
struct Planning {
  std::string pool;
  Duration step = std::chrono::minutes{10};
  Duration horizon = std::chrono::hours{8};
  int line = 0;
};

}  // namespace allot
