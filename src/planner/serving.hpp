// The GPUs of the services in each step.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/needs.hpp"

namespace allot::planner {

struct Serving {
  explicit Serving(const Problem& problem)
      : held{std::ssize(problem.services) * problem.steps, problem.gpus()}, all{problem.steps, problem.gpus()} {}

  Rows held;  ///< By service, then step.
  Rows all;   ///< By step.
  double loss = 0;
};

Plan plan_of(const Problem& problem, Slots jobs, const Serving& serving);

/// Threads the services through the gaps between jobs, a step at a time.
///
/// A service that is to have d GPUs k steps from now must now hold d - k * max_swap that stay free until then. The
/// needs that reach furthest choose first, and take the GPUs that last just long enough.
class Weaver {
 public:
  Weaver(const Problem& problem, const Needs& needs);

  /// Returns the steps of work that it took.
  std::int64_t weave(const Grid& grid, Serving& serving);

 private:
  /// A service within one step.
  struct Hand {
    int target = 0;
    int count = 0;
    int swaps = 0;  ///< The GPUs that it may still gain.
    int spare = 0;  ///< The GPUs of its own that it can lose, and still reach its target.
  };

  void set_targets(const Grid& grid, int step, const Serving& serving);
  void meet_needs(int step, int ahead, Serving& serving);
  void gain(int service, int step, int ahead, int gpus, Serving& serving);

  const Problem& problem_;
  const Needs& needs_;
  std::vector<int> depths_;  ///< For each step, how far ahead any need reaches.
  Rows holding_;             ///< By service, before step 0.
  Rows lasting_;             ///< Row k has the GPUs that are free in this step and the next k.
  Rows own_;                 ///< By service, what it had in the last step and can keep.
  Rows owned_;               ///< All of those, in one row.
  std::vector<Hand> hands_;
};

}  // namespace allot::planner
