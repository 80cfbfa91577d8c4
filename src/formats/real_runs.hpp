// The columns of a jobs file that tell what really happened to a job, and that no scheduler is to see.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/notation/notation.hpp"
#include "model/calendar.hpp"
#include "model/trace.hpp"

namespace allot {

bool is_about_real_runs(std::string_view column);

/// The runs of each job, from `real_start`, `real_pauses` and its duration. Empty if no job has a `real_start`; if
/// some have, one without never started. `jobs` is what `parse_jobs` made of the same text.
std::vector<std::vector<Span>> parse_real_runs(std::string_view text, std::string_view file, const Zone& zone,
                                               std::span<const TraceJob> jobs, const Notation& notation = {});

}  // namespace allot
