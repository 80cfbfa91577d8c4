// What comes of putting a price on each step's GPUs instead of a limit, so that each job and service chooses alone.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/needs.hpp"

namespace allot::planner {

struct Relaxation {
  double bound = 0;            ///< No plan earns more.
  std::vector<double> starts;  ///< For each job, its mean choice. To stay out counts as the horizon.
  std::int64_t work = 0;
};

/// Seeks the prices of the lowest bound, for about `work` steps. `grid` has only what cannot move, and `known` is the
/// value of some plan.
Relaxation relax(const Grid& grid, const Needs& needs, double known, std::int64_t work);

/// No plan earns more. `known` is the value of some plan.
double upper_bound(const Problem& problem, double known);

}  // namespace allot::planner
