// The replicas of one service, and the orders that bring them to its target.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "services/backoff.hpp"
#include "services/scaler.hpp"
#include "services/target.hpp"

namespace allot::services {

class Fleet {
 public:
  Fleet(const Policy& policy, const Service& service) : target_{policy, service}, backoff_{service.warm_up} {}

  [[nodiscard]] const std::string& name() const { return target_.service().name; }
  [[nodiscard]] const Target& target() const { return target_; }

  void observe(const DemandSample& sample) { target_.observe(sample); }
  void enlist(const Job& job);
  void replace(JobId job);
  void note_end(const Run& run);
  void decide(const Engine& engine, Time now, ScalingOrders& orders);
  [[nodiscard]] ServiceStatus status(const Engine& engine, Time now) const;

 private:
  /// The replicas at one moment, the oldest first. One that has been told to stop is in no list.
  struct Roll {
    std::vector<const Job*> waiting;
    std::vector<const Job*> obsolete;  ///< Waiting, but not what the service now asks for.
    std::vector<const Run*> staying;
    std::vector<const Run*> leaving;  ///< Outdated, or on a node that is about to close.
    int warm = 0;                     ///< Of those staying.
    Time changes = never;             ///< When one next becomes warm, or begins to leave.
  };

  [[nodiscard]] Roll call_roll(const Engine& engine, Time now) const;
  [[nodiscard]] bool is_warm(const Run& run, Time now) const { return run.start + target_.service().warm_up <= now; }
  /// Its Deployment then makes, removes and updates the replicas, and is only told how many.
  [[nodiscard]] bool is_deployed() const { return !target_.service().deployment.empty(); }
  [[nodiscard]] int short_of(const Roll& roll) const { return std::max(target_.wanted() - roll.warm, 0); }
  void grow(const Engine& engine, int missing, Time now, ScalingOrders& orders);
  void shrink(const Engine& engine, Roll& roll, int surplus, Time now, ScalingOrders& orders) const;
  void hand_over(const Roll& roll, Time now, ScalingOrders& orders) const;

  Target target_;
  Backoff backoff_;
  std::map<JobId, bool> is_outdated_;  ///< For each replica.
  std::optional<std::string> refusal_;
};

}  // namespace allot::services
