// Jobs and services on a grid of GPUs and steps of time. GPUs are numbered from 0, node by node.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/time.hpp"

namespace allot::planner {

/// Runs once and without a break, or is left out. Its GPUs are consecutive, and lie in one node or are whole nodes.
struct Job {
  std::string name;
  int gpus = 1;
  int steps = 1;                  ///< It may run past the horizon, and earns nothing there.
  double priority = 1;            ///< What it earns for one GPU in step 0.
  int release = 0;                ///< The first step in which it may start.
  std::optional<int> deadline;    ///< Its start and its steps add up to no more.
  std::optional<int> running_on;  ///< The first GPU of a job that has started. It stays there from step 0.
  std::vector<int> nodes;         ///< Those that it may use. Empty for any.
};

/// Holds any GPUs, and pays for each that it lacks.
struct Service {
  std::string name;
  double priority = 1;
  std::vector<int> demand;   ///< GPUs, for each step.
  int max_swap = 0;          ///< The most GPUs that it gains in a step. One that it moves to counts as gained.
  std::vector<int> holding;  ///< Its GPUs before step 0.
};

/// GPUs that nothing may be planned on: an outage, a reservation, or what a smaller node lacks. Blocks may overlap
/// each other, running jobs and the horizon's end.
struct Block {
  int first_gpu = 0;
  int gpus = 0;
  int from = 0;
  int until = 0;  ///< The first step after it.
};

struct Problem {
  int steps = 1;
  Duration step = std::chrono::hours{1};  ///< Only reports use it.
  int nodes = 1;
  int gpus_per_node = 8;
  double decay = 1;       ///< Step t weighs decay^t. Above 0, and at most 1.
  double penalty = 1;     ///< What an unmet GPU-step costs, over what a job of equal priority earns with one.
  std::vector<Job> jobs;  ///< In order of arrival. Running jobs must not overlap.
  std::vector<Service> services;
  std::vector<Block> blocked;

  [[nodiscard]] int gpus() const { return nodes * gpus_per_node; }
  /// Below the release if the job has no start.
  [[nodiscard]] int last_start(const Job& job) const {
    return job.deadline ? std::min(steps - 1, *job.deadline - job.steps) : steps - 1;
  }
  /// The first step after a job's run, or the horizon.
  [[nodiscard]] int end_of(const Job& job, int start) const { return std::min(steps, start + job.steps); }
  /// Whether a job may have its GPUs from `first_gpu` on.
  [[nodiscard]] bool may_lie_at(const Job& job, int first_gpu) const;
  /// decay^t for each step, by multiplication, which every machine rounds alike.
  [[nodiscard]] std::vector<double> weights() const;
};

struct Slot {
  int start = 0;
  int first_gpu = 0;

  friend bool operator==(const Slot&, const Slot&) = default;
};

/// For each job of a problem, in its order. Nothing for one that is left out.
using Slots = std::vector<std::optional<Slot>>;

struct Plan {
  Slots jobs;
  std::vector<std::vector<std::vector<int>>> services;  ///< For each service and step, its GPUs in rising order.

  friend bool operator==(const Plan&, const Plan&) = default;
};

}  // namespace allot::planner
