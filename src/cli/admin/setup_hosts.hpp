// The hosts that are named to `allot init --slurm`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/framework/command.hpp"

namespace allot::cli {

/// Its texts have only letters, digits, '-', '_' and '.', so they are safe in a script and in slurm.conf.
struct SetupHost {
  std::string name;     ///< As `hostname -s` prints it there.
  std::string address;  ///< As it was given, perhaps with a domain.
  std::string model;
  std::int64_t gpus = 0;
};

/// The controller is first, and only it may have no GPUs.
std::vector<SetupHost> read_hosts(const Arguments& arguments);

}  // namespace allot::cli
