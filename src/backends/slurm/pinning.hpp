// Ties a held job to the nodes that allot has chosen, and unties it.
#pragma once

#include <optional>
#include <vector>

#include "backends/slurm/snapshot.hpp"
#include "model/run.hpp"

namespace allot::slurm {

/// The nodes of one kind of member, or all.
Words nodes_in(const std::vector<Part>& parts, std::optional<std::size_t> kind = {});

/// Pins the job, or each of its components, and releases it. `row` may have other tasks too. Throws Failure.
void release_onto(const std::vector<Part>& parts, RunId run, const std::string& job, const SqueueRow& row,
                  const Snapshot& snapshot, const Commands& slurm);
/// For a job that wants whole nodes and no GPUs: keeps it off the nodes that have some, and releases it.
void release_onto_cpu_nodes(const SqueueRow& row, const Snapshot& snapshot, const Commands& slurm);

/// For `scontrol update`: what gives a job, or one component, back all that its owner asked for.
Words settings_that_unpin(const SqueueRow& piece);

}  // namespace allot::slurm
