// The plan that a plain queue would make, to compare with.
#pragma once

#include <cstdint>

#include "planner/problem.hpp"

namespace allot::planner {

enum class Reserve : std::uint8_t {
  peak,    ///< Each service holds its peak in every step.
  demand,  ///< Each follows its demand, and warms up just in time.
};

/// What most clusters do. Services take the highest GPUs, and jobs start in order of arrival on the lowest that are
/// free. A job that must wait holds up all after it, unless it has a deadline or could never start.
Plan fifo(const Problem& problem, Reserve reserve);

}  // namespace allot::planner
