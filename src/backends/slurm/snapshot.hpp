// The cluster, as of the last poll.
#pragma once

#include <memory>

#include "backends/slurm/hook.hpp"
#include "backends/slurm/job_table.hpp"
#include "backends/slurm/nodes.hpp"
#include "backends/slurm/site.hpp"

namespace allot::slurm {

struct Snapshot {
  Mandate mandate;  ///< What allot is to govern.
  Settings settings;
  Hook hook;
  SlurmNodes machines;
  std::shared_ptr<const Site> site = std::make_shared<Site>();  ///< Replaced only when it has changed.
  JobTable queue;
  Time taken;  ///< It shows all that happened before this.

  /// Whether the hook holds such a job: it asks for GPUs, or for whole nodes where some have GPUs.
  [[nodiscard]] bool may_take_gpus(const SqueueRow& row) const;
  /// Likewise, unless nodes without GPUs will do for it. All other jobs are left to Slurm.
  [[nodiscard]] bool governs(const SqueueRow& row) const;
  /// Whether allot chooses the nodes for this component of a governed job.
  [[nodiscard]] bool places(const SqueueRow& component) const;

  /// Whether a governed job should wait for allot, even if nothing holds it now.
  [[nodiscard]] bool should_be_held(const SqueueRow& row) const {
    return hook.kind == Hook::Kind::allots || row.admin_comment.pin || row.restarts > 0;
  }

  /// With nothing `taken`.
  [[nodiscard]] Cluster cluster() const;
};

}  // namespace allot::slurm
