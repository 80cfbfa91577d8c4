// A run of `allot submit` as a job for sbatch. Each run is a job of its own, with its own nodes and variables.
#pragma once

#include <string>

#include "backends/slurm/snapshot.hpp"
#include "backends/slurm/spool.hpp"

namespace allot::slurm {

struct SbatchJob {
  std::string ticket;  ///< Finds the job again if sbatch's answer is lost. A secret until it is submitted.
  Spool spool;
  Duration grace{};
  std::string checkpoint_dir;
  Duration max_loss = default_max_loss;
  // These are dropped once Slurm has the job.
  Words flags;
  std::string script;
  std::string command;  ///< For the spool.

  /// Throws BadInput if its user cannot be given a spool. `spools` may be empty.
  static SbatchJob of(const Launch& launch, const Snapshot& snapshot, const std::filesystem::path& spools);

  void drop_texts();
  /// Submits it on hold, and returns its id. Throws BadInput if Slurm will not have it, and otherwise Failure.
  [[nodiscard]] std::string submit(const Commands& slurm) const;
};

/// The time limit in Slurm for a run that has so long left, before its partition cuts it.
std::optional<Duration> time_to_ask_for(std::optional<Duration> time_left, Duration grace);

/// Any bytes as one word of bash, in ASCII and on one line.
std::string for_bash(std::string_view text);

}  // namespace allot::slurm
