// Checks and scores a plan.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planner/problem.hpp"

namespace allot::planner {

/// The figures mean something only if there are no faults.
struct Score {
  double value = 0;
  double utilization = 0;  ///< The share of all GPU-steps that run a job or meet demand.
  std::int64_t unmet = 0;  ///< GPU-steps of demand.
  std::vector<std::string> faults;
};

/// Judges any plan by the rules alone. It shares no code with the searches.
Score score(const Problem& problem, const Plan& plan);

}  // namespace allot::planner
