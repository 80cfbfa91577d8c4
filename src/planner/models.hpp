// A problem as a mixed-integer program. Each function returns nothing if the program would be too large to solve.
#pragma once

#include <optional>
#include <vector>

#include "planner/cbc.hpp"
#include "planner/needs.hpp"

namespace allot::planner {

struct Model {
  /// The job has this slot if the variable is 1.
  struct Choice {
    int variable = 0;
    int job = 0;
    Slot slot;
  };
  /// The service holds this GPU if the variable is 1.
  struct Assignment {
    int variable = 0;
    int service = 0;
    int step = 0;
    int gpu = 0;
  };

  /// `grid` is the one that the model was made from.
  [[nodiscard]] Plan plan_of(const Grid& grid, const std::vector<double>& values) const;

  Program program;
  std::vector<Choice> choices;
  std::vector<Assignment> holds;
};

/// Counts GPUs and does not say which, so it is small, and its optimum is a bound. Of its plans, only the jobs' starts
/// mean anything. `grid` has only what cannot move.
std::optional<Model> counting_model(const Grid& grid, const Needs& needs, const Plan& known);

/// All the rules, GPU by GPU.
std::optional<Model> full_model(const Grid& grid, const Needs& needs, const Plan& known);

}  // namespace allot::planner
