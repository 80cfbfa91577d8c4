// The runs of allot's own jobs that were open in the backup from which a state folder was restored. A server starts
// any open run that its back end does not know, but these it takes for lost, as after a loss of power.
#pragma once

#include <filesystem>
#include <set>

#include "model/run.hpp"

namespace allot::server {

struct LostRuns {
  Time since;  ///< By the system's clock.
  std::set<RunId> runs;

  static LostRuns read(const std::filesystem::path& state);
  void write(const std::filesystem::path& state) const;
};

}  // namespace allot::server
