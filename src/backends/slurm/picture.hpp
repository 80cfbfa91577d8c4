#pragma once

#include "backends/slurm/hook.hpp"
#include "backends/slurm/machines.hpp"
#include "backends/slurm/queue.hpp"

namespace allot::slurm {

/// The cluster, as of the last poll.
struct Picture {
  Mandate mandate;  ///< What allot is to govern.
  Settings settings;
  Hook hook;
  Machines machines;
  Queue queue;
  Time taken;  ///< It shows all that happened before this.

  /// All other jobs are left to Slurm.
  [[nodiscard]] bool governs(const Row& row) const {
    return row.has_gpus && !row.is_in_reservation && mandate.covers_any(row.partitions);
  }

  /// Whether a governed job should wait for allot, even if nothing holds it now.
  [[nodiscard]] bool should_be_held(const Row& row) const {
    return !row.is_heterogeneous && (hook.kind == Hook::Kind::allots || row.admin_comment.pin || row.restarts > 0);
  }
};

}  // namespace allot::slurm
