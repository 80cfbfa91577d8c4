// Cuts a history into stretches of steady supply, and says what each run and job took or wanted in one.
#pragma once

#include <string>
#include <vector>

#include "model/history.hpp"
#include "reports/level.hpp"

namespace allot {

/// A time in which neither the nodes nor any guarantee or limit changed.
struct SteadyStretch {
  Span span;
  const Policy* policy = nullptr;
  const Cluster* cluster = nullptr;
};

/// They follow each other, and fill the span.
std::vector<SteadyStretch> steady_stretches(const History& history, const Span& span);

struct SupplyOverTime {
  Level capacity;
  Level available;  ///< On nodes that are not drained, in maintenance or failed.
};

SupplyOverTime supply_of(const History& history, const Span& span);

inline Span held_during(const Run& run) { return {run.start, run.end.value_or(run.start)}; }
inline Span charged_during(const Run& run) { return {run.start, run.charged_until(run.start)}; }
/// From its submission until its end, or as far as is known.
inline Span wanted_during(const History& history, const HistoryJob& job) {
  return {job.submitted, job.ended.value_or(history.known_until)};
}

/// The part of the run's activity that falls in the span, if it was spread evenly.
Activity activity_during(const HistoryRun& recorded, const Span& span);
Activity& operator+=(Activity& sum, const Activity& more);

/// Every team of any of the history's policies or jobs: first those of the last policy, in its order.
std::vector<std::string> teams_in(const History& history);

}  // namespace allot
