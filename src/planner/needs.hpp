// What the services need of each step, by count alone.
#pragma once

#include <vector>

#include "planner/grid.hpp"

namespace allot::planner {

class Needs {
 public:
  /// GPUs that one service needs in one step, and what it loses for each that it lacks.
  struct Part {
    int service = 0;
    int gpus = 0;
    double loss = 0;
    bool warming = false;  ///< They are for later demand, and the loss is an estimate.
  };

  /// `grid` has only what cannot move.
  explicit Needs(const Grid& grid);

  /// The GPUs that are of use to a service, and within its reach: its demand, and what must warm up for later.
  [[nodiscard]] int wanted(int service, int step) const { return wanted_[service][step]; }
  [[nodiscard]] int total(int step) const { return totals_[step]; }
  /// Those that are the least loss come first.
  [[nodiscard]] const std::vector<Part>& parts(int step) const { return parts_[step]; }
  /// What a service loses for each GPU of demand that it lacks.
  [[nodiscard]] double price(int service, int step) const { return prices_[service] * weights_[step]; }

  /// Roughly what the services lose if a step has only `room` for them.
  [[nodiscard]] double likely_loss(int step, int room) const;
  /// They lose at least this much around the jobs of a grid.
  [[nodiscard]] double least_loss(const Grid& grid) const;

 private:
  void add_service(const Grid& grid, int service);

  std::vector<double> weights_;
  std::vector<double> prices_;
  std::vector<std::vector<int>> wanted_;
  std::vector<int> totals_;
  std::vector<std::vector<Part>> parts_;
  double out_of_reach_ = 0;  ///< The loss that no plan avoids.
};

}  // namespace allot::planner
