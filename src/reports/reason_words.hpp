// Puts the engine's reasons into words, for `allot why`.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/reason.hpp"
#include "model/run.hpp"

namespace allot {

struct Phrasing {
  Zone zone;
  Time now;
  std::function<std::string(JobId)> job_name;
};

/// The reason's name for programs: "minimum-runtimes".
std::string_view kind_of(const Reason& reason);

/// One line that can follow "Job 7 waits: ".
std::string in_words(const Reason& reason, const Phrasing& phrasing);
std::string in_words(const Advice& advice);
/// Several lines, without a newline at the end: the reason, who is ahead, the estimate and the advice.
std::string in_words(const Explanation& explanation, const Phrasing& phrasing);

/// One line on who took a run's GPUs, and under which rule. Empty for a run that nothing stopped.
std::string why_stopped(const Run& run, const Phrasing& phrasing);

}  // namespace allot
