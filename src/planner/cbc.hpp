// The only code that knows CBC, the solver.
#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <vector>

namespace allot::planner {

/// A mixed-integer program that is to be maximized. If it has variables, some are whole.
struct Program {
  struct Variable {
    double most = 1;  ///< The least is 0.
    double worth = 0;
    bool whole = true;
    double start = 0;  ///< In a solution that is known.
  };
  struct Term {
    int variable = 0;
    double factor = 1;
  };
  /// The terms add up to no more than `most`.
  struct Limit {
    std::vector<Term> terms;
    double most = 0;
  };

  int add(const Variable& variable) {
    variables.push_back(variable);
    return static_cast<int>(variables.size()) - 1;
  }

  double constant = 0;  ///< Is added to the objective.
  std::vector<Variable> variables;
  std::vector<Limit> limits;
};

struct Solution {
  std::vector<double> values;  ///< Empty if none was found in time.
  std::optional<double> bound;
  bool optimal = false;
};

/// CBC is not installed, or it failed. The message says what to do.
class SolverFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Deadline = std::chrono::steady_clock::time_point;

/// Solves it in a child process, so the caller must have no other threads. Returns by the deadline.
Solution solve_with_cbc(const Program& program, Deadline deadline);

}  // namespace allot::planner
