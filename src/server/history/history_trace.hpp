// The server's past jobs as a trace to replay.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/history.hpp"
#include "model/trace.hpp"

namespace allot::server {

struct HistoryTrace {
  std::vector<TraceJob> jobs;
  std::vector<std::vector<Span>> real_runs;  ///< Of each job. They leave out the work that was lost.
  std::vector<std::string> notes;            ///< On the jobs that could not be given as they were.
};

/// The history's jobs, such that `policy` admits them and a replay has the work to do that there really was.
/// Replicas are left to their services. `on_hold` are the jobs that wait for something other than GPUs.
HistoryTrace trace_of(const History& history, const Policy& policy, std::set<JobId> on_hold);

}  // namespace allot::server
