// An engine and a scaler, joined as a server joins them. Jobs run for ever, and every stop takes effect at once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/lab.hpp"
#include "services/scaler.hpp"

namespace allot::lab {

/// The service chat of team web, whose replicas meet a demand of 1 each. With the usual contract its lead time is 22m.
inline Service chat(int gpus = 1, JobRequest replica = {}) {
  replica.team = "web";
  replica.service = "chat";
  replica.resources.gpus = Gpus{gpus};
  return {.name = "chat", .replica = std::move(replica), .max_replicas = 16, .warm_up = 10min};
}

class ScalerHarness {
 public:
  using Signal = std::function<std::optional<double>(Duration)>;

  explicit ScalerHarness(Rig rig, std::vector<Service> services = {chat()});

  /// From now on chat's demand is read every minute.
  ScalerHarness& follow(Signal signal);
  ScalerHarness& demand(std::optional<double> demand) {
    return follow([demand](Duration) { return demand; });
  }
  JobId submit(const std::string& team, int gpus, JobRequest request = {});
  ScalerHarness& after(Duration duration);
  ScalerHarness& outage(const Outage& outage);
  void end(RunId run, Exit exit);
  /// Makes engine and scaler anew from what a server would have stored.
  void restart(const std::function<void(Policy&)>& change = {});

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Engine& engine() { return engine_; }
  [[nodiscard]] Scaler& scaler() { return scaler_; }
  [[nodiscard]] ServiceStatus status() const { return scaler_.statuses(engine_, now_).at(0); }
  /// In the order of their starts.
  [[nodiscard]] std::vector<Run> runs_of(JobId job) const;
  [[nodiscard]] std::vector<Run> replicas() const;
  [[nodiscard]] std::size_t replicas_that(Outcome outcome) const;
  /// The fewest replicas that served at any instant since the last call.
  int fewest_serving() { return std::exchange(fewest_serving_, status().serving); }

 private:
  bool act();
  [[nodiscard]] JobId next_id() const { return JobId{std::ssize(is_replica_) + 1}; }
  void add(const Job& job);

  Time now_;
  Time wake_;
  Time next_sample_ = never;
  Engine engine_;
  Scaler scaler_;
  Signal signal_;
  std::vector<DemandSample> samples_;
  std::map<JobId, bool> is_replica_;
  std::map<RunId, Run> runs_;
  int fewest_serving_ = 0;
};

}  // namespace allot::lab
