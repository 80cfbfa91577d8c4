// All that is known of a period, from a server or from a replay alike.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/activity.hpp"
#include "model/cluster.hpp"
#include "model/policy.hpp"
#include "model/replicas.hpp"
#include "model/run.hpp"

namespace allot {

/// Something that changes now and then. The first value also stands for all earlier times.
template <typename T>
struct Eras {
  struct Era {
    Time from;
    T value;
  };

  std::vector<Era> all;  ///< In order of time; never empty.

  [[nodiscard]] const T& at(Time time) const {
    const auto next = std::ranges::upper_bound(all, time, {}, &Era::from);
    return (next == all.begin() ? next : next - 1)->value;
  }
  [[nodiscard]] const T& last() const { return all.back().value; }
  [[nodiscard]] Time next_change(Time after) const {
    const auto next = std::ranges::upper_bound(all, after, {}, &Era::from);
    return next == all.end() ? never : next->from;
  }
};

struct HistoryJob {
  JobId id{};
  std::string label;  ///< As its user knows it: "12_3", or its id in a file of jobs.
  Time submitted;
  JobRequest request;
  JobState state = JobState::waiting;
  std::optional<Time> ended;
  std::optional<Time> ready_since;  ///< As in `Job`. It is `never` for a job that is still kept out of the queue.
};

struct HistoryRun {
  Run run;  ///< One that is still open has the history's `known_until` for its end.
  Activity activity;
};

/// Reports, bills and reviews read nothing else.
struct History {
  Span span;
  Time known_until;  ///< Now, or the end of the replay. The span does not go beyond it.
  /// As the engine had them: with orders and exceptions, and with the nodes of their reservations.
  Eras<Policy> policies;
  Eras<Cluster> clusters;       ///< Without outages, labels or what was `taken`.
  std::vector<Outage> outages;  ///< As long as they really lasted. They may overlap.
  /// By id: those admitted that waited or ran in the span, replicas too. Their states are as of `known_until`.
  std::vector<HistoryJob> jobs;
  std::vector<HistoryRun> runs;  ///< By id: all those jobs' runs, whole, even where they lie outside the span.
  std::vector<DemandRecord> demand;

  [[nodiscard]] const HistoryJob& job(JobId id) const {
    return *std::ranges::lower_bound(jobs, id, {}, &HistoryJob::id);
  }
};

}  // namespace allot
