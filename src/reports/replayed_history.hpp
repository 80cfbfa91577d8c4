// Turns a replay's result into the form in which a server's history is read.
#pragma once

#include <span>
#include <string>

#include "model/history.hpp"
#include "model/replay_result.hpp"
#include "model/trace.hpp"

namespace allot {

struct ReplayedJobs {
  std::span<const TraceJob> trace;
  std::span<const std::string> replicas;  ///< The service of each job that follows those of the trace.
  std::span<const DemandRecord> demand;
};

/// A job's id in the trace or, for the twelfth replica of a replay, "chat#12".
std::string job_name(JobId job, std::span<const TraceJob> trace, std::span<const std::string> replicas);

History history_of(const ReplayResult& result, const ReplayedJobs& jobs, const Policy& policy, const Cluster& cluster);

}  // namespace allot
