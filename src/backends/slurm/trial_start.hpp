// The last check before runs are stopped for a job: Slurm is asked whether it could ever start one like it there.
#pragma once

#include <string>
#include <vector>

#include "backends/slurm/snapshot.hpp"
#include "model/run.hpp"

namespace allot::slurm {

/// Why it would not start on those nodes, even if they were empty. Empty if nothing is known against it. Throws Away.
std::string objection_to(const SqueueRow& row, const std::vector<Part>& parts, const Snapshot& snapshot,
                         const Commands& slurm);

}  // namespace allot::slurm
