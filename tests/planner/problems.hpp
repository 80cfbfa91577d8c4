// Random planning problems, and their optima by brute force.
#pragma once

#include <cstdint>

#include "planner/problem.hpp"

namespace allot::planner {

struct Limits {
  int nodes = 0;
  int gpus_per_node = 0;
  int steps = 0;
  int jobs = 0;
  int services = 0;
};

/// A problem of chance within the limits, with all that makes one awkward: running jobs, deadlines that cannot be met,
/// jobs that fit nowhere, blocks, and services that ask for more than there is or cannot move.
Problem random_problem(std::uint64_t seed, const Limits& limits);

/// The highest value of any plan, from trying every slot for each job and every holder for each GPU.
double brute_force(const Problem& problem);

}  // namespace allot::planner
