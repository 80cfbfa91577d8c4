// `allot slurm leave`: Slurm decides alone again.
#pragma once

#include <cstddef>
#include <string>

#include "backends/slurm/commands.hpp"

namespace allot::slurm {

struct Handover {
  std::size_t jobs = 0;   ///< Released.
  std::size_t nodes = 0;  ///< Resumed.
  std::string warning;    ///< Why new jobs may still be held, and what to do.
};

/// Hands the cluster back to Slurm. It needs no server and no state folder, and may be repeated. Throws Failure.
Handover leave(const Commands& slurm);

}  // namespace allot::slurm
