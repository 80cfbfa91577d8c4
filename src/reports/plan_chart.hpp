// A valid plan as a picture of GPUs against time.
#pragma once

#include <string>

#include "planner/problem.hpp"

namespace allot {

/// Whether a terminal has room for each GPU and step. If not, the chart shows only how many GPUs do what.
bool charts_each_gpu(const planner::Problem& problem);

/// A letter, or a digit for a service. They repeat when they run out.
char job_mark(int job);
char service_mark(int service);

/// Plain ASCII, without names. Each line ends in a newline.
std::string plan_chart(const planner::Problem& problem, const planner::Plan& plan);

/// A whole SVG file.
std::string plan_svg(const planner::Problem& problem, const planner::Plan& plan, std::string_view title);

}  // namespace allot
