// The jobs that somebody should look at. Each list has the worst twenty under a team, or of all if it is empty.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/history.hpp"

namespace allot {

/// Where most of a job's unused time went.
enum class Waste : std::uint8_t { never_worked, set_up, storage, network, idle, light_work };

template <>
inline constexpr auto names<Waste> =
    std::to_array<std::string_view>({"never-worked", "set-up", "storage", "network", "idle", "light-work"});

struct UnderusedJob {
  JobId job{};
  Activity activity;
  Waste cause = Waste::idle;
  /// On its nodes meanwhile, and at work or waiting for storage or the network. Those beside it longest come first.
  std::vector<JobId> neighbours;
};

/// Those that were active for less than a quarter of the time measured, and left a GPU-hour or more unused.
std::vector<UnderusedJob> underused_jobs(const History& history, std::string_view team);

struct RestartingJob {
  JobId job{};
  int runs = 0;                         ///< That ended in the time that counts.
  Outcome outcome = Outcome::finished;  ///< The commonest.
  GpuTime allocated{};                  ///< To those runs.
  GpuTime lost{};                       ///< Of that.
};

/// Those that have not finished, though three or more of their runs ended. Jobs whose runs fail come first, then
/// those that lose work, and last those that take turns.
std::vector<RestartingJob> restarting_jobs(const History& history, const Span& counted, std::string_view team);

}  // namespace allot
