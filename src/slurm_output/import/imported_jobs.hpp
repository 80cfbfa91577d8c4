// Joins sacct's records into jobs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "slurm_output/sacct.hpp"

namespace allot::slurm {

struct ImportedRun {
  Span span;
  const SacctRecord* record = nullptr;
};

/// Work that Slurm gave GPUs to, and that a replay is to do again.
struct ImportedJob {
  std::string id;
  const SacctRecord* record = nullptr;  ///< Of its last run.
  Time submit;
  std::vector<ImportedRun> runs;  ///< All but the last were preempted.
  std::string after;              ///< The same job before it was requeued, where that was no choice of the scheduler's.

  [[nodiscard]] Duration duration() const;
};

/// In the order of their submission. What happened before `since` is cut off. Jobs without GPUs are left out, unless
/// none has any.
std::vector<ImportedJob> imported_jobs(std::span<const SacctRecord> records, std::optional<Time> since,
                                       Remarks& remarks);

}  // namespace allot::slurm
