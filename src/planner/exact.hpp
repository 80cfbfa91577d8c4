// Solves a problem exactly, as a mixed-integer program.
#pragma once

#include <string>

#include "planner/problem.hpp"

namespace allot::planner {

struct Exact {
  Plan plan;
  double bound = 0;  ///< No plan earns more. It is the plan's value if that is optimal.
  bool optimal = false;
  std::string trouble;  ///< Why it gave up before its time limit, if it did.
};

/// The best plan, or the best that it has found by the time limit. `start` is a valid plan. CBC runs in a child
/// process, so the caller must have no other threads.
Exact solve_exactly(const Problem& problem, const Plan& start, Duration time_limit);

}  // namespace allot::planner
