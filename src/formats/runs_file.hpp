// Writes the CSV of `--runs`.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "model/run.hpp"

namespace allot {

/// The runs as CSV, in the order given. Each must have an `end`: set that of a run that is cut off.
std::string format_runs(std::span<const Run> runs, const std::function<std::string(JobId)>& job_name);

}  // namespace allot
