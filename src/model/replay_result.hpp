// What became of the jobs of a replay.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/calendar.hpp"
#include "model/run.hpp"

namespace allot {

struct JobResult {
  JobId id{};
  std::string team;
  Gpus gpus;
  Time submitted;
  std::optional<std::string> refusal;
  JobState state = JobState::waiting;
  std::optional<Time> started;
  std::optional<Time> ended;
  Duration useful{};  ///< The time in its runs that made progress which it kept.
};

struct ReplayResult {
  Span span;
  std::vector<JobResult> jobs;
  std::vector<Run> runs;  ///< In the order of their starts. Each has an end, if only that of the span.
};

}  // namespace allot
