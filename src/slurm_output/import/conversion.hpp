// `allot import slurm`: turns Slurm's history into the jobs, the cluster and the policy of a replay.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/calendar.hpp"
#include "model/resources.hpp"
#include "slurm_output/import/remarks.hpp"
#include "slurm_output/listing.hpp"

namespace allot::slurm {

/// What Slurm's commands printed.
struct Exports {
  std::vector<Source> sacct;  ///< At least one. Their periods may overlap.
  std::optional<Source> sinfo;
  std::optional<Source> shares;
};

struct ConversionOptions {
  Zone zone;  ///< Of the times that have no offset, and of the policy.
  std::optional<Time> since;
  std::vector<std::string> partitions;  ///< All, when empty.
  bool checkpoints = false;
};

/// The three files of a replay, and what there is to say about them.
struct Conversion {
  std::string jobs_file;
  std::string cluster_file;
  std::string policy_file;

  std::size_t jobs = 0;
  Zone zone;
  Span span;
  GpuTime gpu_time{};
  std::size_t nodes = 0;
  Gpus gpus;
  std::size_t teams = 0;
  Remarks remarks;
};

/// Throws BadInput if an export cannot be read, or leaves no job to replay.
Conversion convert(const Exports& exports, const ConversionOptions& options);

}  // namespace allot::slurm
