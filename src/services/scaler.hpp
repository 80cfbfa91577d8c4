// This folder runs inference services: it forecasts their demand, and turns that into a target number of replicas.
// The Scaler says which replicas to start and stop. Like the engine, it has no clock and does no I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.hpp"
#include "services/forecast.hpp"

namespace allot {

/// Whoever keeps the books on replicas: the server or the simulator. Each action tells the engine too.
struct ReplicaKeeper {
  std::function<JobId()> next_id;
  std::function<void(const Job&)> submit;
  std::function<void(JobId)> withdraw;
  std::function<void(RunId, Outcome)> stop;
};

/// What the scaler wants done.
struct ScalingOrders {
  std::vector<JobId> withdraw;  ///< Replicas that have no run.
  std::vector<RunId> stop;      ///< A replica has one run, so its job ends with it.
  std::vector<JobRequest> submit;
  std::map<std::string, int> scales;  ///< How many pods each Deployment should have. Stop the runs first.
  std::map<std::string, std::shared_ptr<const DemandPeaks>> peaks;  ///< By service.
  Time wake = never;                                                ///< When to ask again if nothing happens first.
};

struct ServiceStatus {
  std::string name;
  std::string team;
  std::optional<DemandSample> demand;  ///< The latest.
  bool quiet = true;                   ///< No sample has come for a while, so it keeps the replicas that it has.
  std::optional<double> forecast;      ///< The high demand, as far ahead as a new replica takes to serve.
  int wanted = 0;
  int waiting = 0;
  int warming = 0;
  int serving = 0;
  int leaving = 0;                     ///< Of those warming or serving, the ones that are being replaced.
  int crashes = 0;                     ///< In a row.
  std::optional<Time> retry;           ///< After a crash, no replica is submitted before this time.
  std::optional<std::string> refusal;  ///< Why the engine does not admit a replica.
  Accuracy accuracy;
};

/// Whether a service's Deployment makes its replicas. In a replay there is none to do so.
enum class Deployments : std::uint8_t { ignored, scaled };

/// Makes the replicas of a policy's services follow their demand. To rebuild one, give it the stored samples in order
/// of time, and enlist the replicas that have not ended.
class Scaler {
 public:
  explicit Scaler(const Policy& policy, Deployments deployments = Deployments::ignored);
  Scaler(Scaler&& other) noexcept;
  Scaler& operator=(Scaler&& other) noexcept;
  Scaler(const Scaler&) = delete;
  Scaler& operator=(const Scaler&) = delete;
  ~Scaler();

  /// False if the policy has no such service.
  bool observe(std::string_view service, const DemandSample& sample);
  /// A replica that was submitted to the engine; any other job is ignored. If its service is no longer in the policy
  /// it is stopped, and if the service now asks for something else it is replaced.
  void enlist(const Job& job);
  /// Has an enlisted replica replaced, as when its service's command has changed.
  void replace(JobId job);
  /// A run that has ended, before the next `scale`; any but a replica's is ignored. One that ended by itself crashed.
  void note_end(const Run& run);

  /// Decides on orders, carries out all but their `scales`, and returns them. Call it before the engine decides: after
  /// events, after the engine has started or stopped a replica, and at `wake`.
  ScalingOrders scale(Engine& engine, const ReplicaKeeper& keeper, Time now);

  /// In the policy's order. What is wanted is as of the last decision.
  [[nodiscard]] std::vector<ServiceStatus> statuses(const Engine& engine, Time now) const;
  /// For `steps` steps of length `step` from `now`, in the policy's order.
  [[nodiscard]] std::vector<Outlook> outlooks(Time now, Duration step, int steps) const;
  /// The demand of one of the policy's services.
  [[nodiscard]] Prediction predict(std::string_view service, Time time) const;

 private:
  struct Fleets;
  std::unique_ptr<Fleets> fleets_;
};

/// Throws BadInput for a service whose replica could never start. The policy must have been fitted to the cluster.
void check_services(const Policy& policy, const Cluster& cluster, std::string_view file, Time now);

}  // namespace allot
