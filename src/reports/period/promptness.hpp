// How soon a job was served. Each part is absent if it does not apply, lies outside the time that counts, or is not
// yet known.
#pragma once

#include <optional>
#include <vector>

#include "model/history.hpp"
#include "reports/arrivals.hpp"

namespace allot {

struct Promptness {
  const Run* first_run = nullptr;
  /// From when its dependencies had ended until its first run or as far as is known. One that was cancelled before it
  /// was late has none.
  std::optional<Duration> wait;
  Punctuality punctuality;
  std::optional<bool> deadline_was_met;
};

/// For each of the history's jobs, in their order.
std::vector<Promptness> promptness_of_jobs(const History& history, const Span& counted, Duration stop_cost);

}  // namespace allot
