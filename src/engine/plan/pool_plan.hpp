// In a planned pool, a plan takes the place of the queue's order. planner/online makes it from a pool_snapshot, and the
// engine checks it (active_plan.hpp) and follows it (planned_starts.hpp). This is the plan as the engine is given it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/resources.hpp"

namespace allot {

/// What a job that starts now has to leave alone, since the plan needs it before that job could be stopped.
struct Kept {
  std::vector<std::string> nodes;
  Gpus gpus;  ///< Anywhere in the pool, for services.
};

/// What a plan has in mind for a waiting job.
struct PlannedStart {
  JobId job{};
  /// Nothing if the horizon has no room for it. Until it is due, it may fill in on GPUs that the plan leaves idle.
  std::optional<Time> start;
  Kept kept;
};

/// Advice for one planned pool. The engine trusts none of it.
struct PoolPlan {
  std::string pool;
  std::vector<PlannedStart> starts;  ///< In the order in which they get their turns.
  Kept kept;                         ///< From the jobs that it does not name.
  std::vector<RunId> yielding;       ///< Runs that may give way to a more valuable job that is due.
  std::string failure;               ///< Why there is no plan, if there is none. The queue then serves the pool.
};

struct PlanStatus {
  std::string pool;
  bool followed = false;     ///< Otherwise the ordinary queue serves the pool.
  std::optional<Time> made;  ///< When the last plan came.
  std::string failure;       ///< Why no plan is followed, in words.
  std::map<JobId, Time> starts;
};

}  // namespace allot
