// Reads the problem of `allot plan`.
#pragma once

#include <string>
#include <string_view>

#include "formats/text.hpp"
#include "planner/problem.hpp"

namespace allot {

inline constexpr int max_plan_steps = 1'000;
inline constexpr int max_plan_gpus = 16'384;
inline constexpr int max_plan_gpu_steps = 1'000'000;
inline constexpr int max_plan_jobs = 10'000;
inline constexpr int max_plan_services = 64;

/// Throws BadInput, with the file and line, if it is malformed, beyond the limits, or has no valid plan.
planner::Problem parse_problem(std::string_view text, std::string_view file);
planner::Problem read_problem(const std::string& path, const TextEncoding& encoding = {});

}  // namespace allot
