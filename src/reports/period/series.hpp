// The cluster and its teams over time. Step i lasts from `times[i]` until `times[i + 1]`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"

namespace allot {

/// A mean number of GPUs for each step.
using Means = std::vector<double>;

struct BudgetPoint {
  GpuTime amount{};
  GpuTime spent{};
};

struct TeamSeries {
  std::string team;
  bool is_leaf = true;
  Means allocated;
  Means charged;
  Means waiting;
  Means guarantee;
  Means fair_share;
  std::vector<std::optional<BudgetPoint>> budget;  ///< At the end of each step.
};

struct Series {
  std::vector<Time> times;
  Means capacity;
  Means available;
  Means allocated;
  Means waiting;
  Means lost;  ///< Of those allocated.
  std::vector<std::optional<double>> active;
  std::vector<TeamSeries> teams;
};

/// In at most 240 steps, of a round length by the policy's clock. For its budgets to be right, the history must begin
/// by `budgets_count_from`.
Series series_of(const History& history, Time from);

/// The start of the longest budget period that holds the time.
Time budgets_count_from(const Policy& policy, Time time);

}  // namespace allot
