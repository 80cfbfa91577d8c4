// Writes the files that a replay reads.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/replicas.hpp"
#include "model/trace.hpp"

namespace allot {

/// Without what the file has no key for: labels, taints, and what is `taken`.
std::string format_cluster(const Cluster& cluster);

/// Without names, gangs' members and choices of nodes. `real_runs` has those of each job.
std::string format_jobs(std::span<const TraceJob> jobs, std::span<const std::vector<Span>> real_runs);

/// As much as lies in the span. Empty if none does.
std::string format_demand(std::span<const DemandRecord> records, const Span& span);

/// The times between a job's runs, for the column `real_pauses`.
std::string format_pauses(std::span<const Span> runs);

}  // namespace allot
