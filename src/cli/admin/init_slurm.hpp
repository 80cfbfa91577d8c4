// Writes the configuration of a small Slurm cluster.
#pragma once

#include <string>
#include <vector>

#include "cli/framework/command.hpp"

namespace allot::cli {

/// A Slurm for a few machines that have none.
struct SlurmSetup {
  struct File {
    std::string name;
    std::string text;
  };

  std::vector<File> files;  ///< For /etc/slurm on every host.
  std::string steps;        ///< To install them, from their folder.
  Gpus gpus;
};

/// From the hosts and flags of `allot init --slurm`.
SlurmSetup slurm_setup(const Arguments& arguments);

}  // namespace allot::cli
