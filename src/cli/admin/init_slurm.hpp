// `allot init --slurm`: a script for each of a few machines, which makes them a Slurm cluster that allot governs.
#pragma once

#include <functional>
#include <string>

#include "cli/framework/command.hpp"

namespace allot::cli {

/// `policy_for` gives the text of a starting policy for so many GPUs.
int init_slurm(const Arguments& arguments, const std::function<std::string(Gpus)>& policy_for);

}  // namespace allot::cli
