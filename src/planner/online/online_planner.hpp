// This folder plans the planned pools of a running engine. It forecasts how long jobs take (durations.hpp), and puts
// each pool to the planner as a problem (pool_problem.hpp).
#pragma once

#include <functional>
#include <vector>

#include "engine/engine.hpp"
#include "model/service.hpp"
#include "planner/online/durations.hpp"

namespace allot {

/// Each service's outlook over so many steps from now. It is asked only when a plan is made.
using Outlooks = std::function<std::vector<Outlook>(Duration step, int steps)>;

/// Makes the plans of an engine's planned pools. It has no clock and does no I/O, and all that it keeps is how long
/// past jobs took, so it serves any engine at any time.
class OnlinePlanner {
 public:
  /// Tell it of each job that has finished, in the order of their ends, with the sum of the job's runs.
  void learn(const JobRequest& request, Duration ran) { durations_.learn(request, ran); }

  /// Call it just before each `Engine::decide`. It does nothing unless a decision is due and a pool is planned.
  /// `outlooks` may be empty. A failure to plan is not thrown: the engine is told, and shows it in `plans`.
  void advise(Engine& engine, const Outlooks& outlooks, Time now) const;

  [[nodiscard]] const DurationForecast& durations() const { return durations_; }

 private:
  DurationForecast durations_;
};

}  // namespace allot
