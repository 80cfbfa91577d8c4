#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace allot::local {

/// What `attach` needs of the terminals that are not logged. They lie apart from the logs, so that no backup has them,
/// and each is wiped once its run has ended and its reader has had time to see that.
class TerminalLogs {
 public:
  explicit TerminalLogs(std::filesystem::path folder);

  [[nodiscard]] std::filesystem::path file_of(JobId job) const;

  /// For a run that starts. Returns its file.
  std::filesystem::path open(JobId job);
  void wipe_soon(JobId job);
  /// For a server that starts: those of these jobs are in use.
  void wipe_soon_all_but(const std::set<JobId>& running);
  void wipe_what_is_due();

 private:
  std::filesystem::path folder_;
  std::map<JobId, Duration> due_;  ///< As uptimes.
};

}  // namespace allot::local
