// The cluster, as of the last poll.
#pragma once

#include "backends/slurm/hook.hpp"
#include "backends/slurm/job_table.hpp"
#include "backends/slurm/nodes.hpp"

namespace allot::slurm {

struct Snapshot {
  Mandate mandate;  ///< What allot is to govern.
  Settings settings;
  Hook hook;
  SlurmNodes machines;
  JobTable queue;
  Time taken;  ///< It shows all that happened before this.

  /// All other jobs are left to Slurm.
  [[nodiscard]] bool governs(const SqueueRow& row) const {
    return row.has_gpus && !row.is_in_reservation && mandate.covers_any(row.partitions);
  }

  /// Whether a governed job should wait for allot, even if nothing holds it now.
  [[nodiscard]] bool should_be_held(const SqueueRow& row) const {
    return !row.is_heterogeneous && (hook.kind == Hook::Kind::allots || row.admin_comment.pin || row.restarts > 0);
  }
};

}  // namespace allot::slurm
