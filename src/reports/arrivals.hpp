// What a job could expect when it joined the queue, and whether it got that.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/history.hpp"
#include "model/replay_result.hpp"
#include "model/trace.hpp"

namespace allot {

struct Arrival {
  const JobRequest* request = nullptr;
  Time ready;  ///< Its submission, or the end of the jobs that it comes after.
  std::optional<Time> started;
  Time gone;  ///< Its end, or as far as is known.

  [[nodiscard]] Duration wait() const { return std::max(started.value_or(gone) - ready, Duration{}); }
};

/// Whether a charged job started within `reclaim_after` and the time that a stop takes. At most one is present, and
/// neither if that time is not yet over.
struct Punctuality {
  std::optional<bool> of_guarantee;  ///< It fitted in its team's guarantee beside all that the team had not finished.
  std::optional<bool> of_burst;      ///< It did not.
};

/// For each arrival, in their order. A stop takes `stop_cost`, and at most the contract's grace.
std::vector<Punctuality> punctuality_of(std::span<const Arrival> arrivals, const Eras<Policy>& policies,
                                        const Eras<Cluster>& clusters, Duration stop_cost);

/// For each of the result's jobs, which are those of the trace.
std::vector<Punctuality> punctuality_of(const ReplayResult& result, std::span<const TraceJob> trace,
                                        const Policy& policy, const Cluster& cluster, Duration stop_cost);

}  // namespace allot
