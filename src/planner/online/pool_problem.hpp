// A pool in the planner's terms, and the way back.
//
// The planner interrupts nothing, so a run is fixed only until it may be preempted for one of the waiting jobs. The
// rest of it is a job that can start then and there, or not at all. A job on several nodes is a job for each. Models,
// data labels, CPUs and memory become the nodes that a job may use. Closed nodes and failed GPUs are left out for the
// whole horizon. A closure to come keeps a job off a node only if its minimum would not fit before it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/plan/pool_plan.hpp"
#include "engine/plan/pool_snapshot.hpp"
#include "planner/online/durations.hpp"
#include "planner/online/service_needs.hpp"
#include "planner/problem.hpp"

namespace allot::online_planning {

class PoolProblem {
 public:
  /// The snapshot must outlive it.
  PoolProblem(const PoolSnapshot& snapshot, const ServiceNeeds& needs, const DurationForecast& durations,
              const Horizon& horizon);

  [[nodiscard]] const planner::Problem& problem() const { return problem_; }
  /// Makes the parts of each job wait for the last of them. False if they all start together already.
  bool align_parts(const planner::Slots& slots);
  [[nodiscard]] PoolPlan plan_from(const planner::Slots& slots) const;

 private:
  /// The planner's jobs that stand for a waiting job.
  struct Parts {
    std::size_t first = 0;
    std::size_t count = 0;
  };
  /// The planner's job that stands for the rest of a run.
  struct Rest {
    std::size_t job = 0;
    const PoolSnapshot::Running* run = nullptr;
  };

  [[nodiscard]] int steps_left(const PoolSnapshot::Work& work) const;
  void add_waiting(const PoolSnapshot::Waiting& job, double priority);
  void add_running(const ServiceNeeds& needs);
  void add_services(const ServiceNeeds& needs);

  [[nodiscard]] static std::optional<int> start_of(const Parts& parts, const planner::Slots& slots);
  [[nodiscard]] Kept kept_from(std::size_t rank, int gpus, int steps, const planner::Slots& slots) const;
  [[nodiscard]] std::vector<RunId> yielding(const planner::Slots& slots) const;

  const PoolSnapshot& snapshot_;
  const DurationForecast& durations_;
  Horizon horizon_;
  planner::Problem problem_;
  std::vector<Parts> waiting_;  ///< In the snapshot's order.
  std::vector<Rest> rests_;
  std::vector<int> shortfall_;  ///< The most that services want beyond what will have come free, in so many steps.
};

}  // namespace allot::online_planning
