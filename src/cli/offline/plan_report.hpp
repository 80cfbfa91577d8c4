// What `allot plan` found.
#pragma once

#include <chrono>
#include <string>

#include "planner/check.hpp"

namespace allot::cli {

struct PlanReport {
  planner::Plan plan;
  planner::Score score;
  planner::Score fifo_reserved;
  planner::Score fifo_elastic;
  double bound = 0;
  bool optimal = false;
  bool exact = false;
  std::chrono::duration<double> search_time{};  ///< Until the plan was there.
  std::chrono::duration<double> bound_time{};
};

std::string plan_text(const planner::Problem& problem, const PlanReport& report);
std::string plan_json(const planner::Problem& problem, const PlanReport& report);

}  // namespace allot::cli
