// What `attach` needs of the terminals that are not logged. They lie apart from the logs, so that no backup has them,
// and each is wiped once its run has ended and its reader has had time to see that.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace allot::local {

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

/// For a supervisor whose run has ended, since the server may be down. It gives the reader the same time, and then
/// wipes what the file holds now, but nothing that the job's next run has added.
void wait_and_wipe(const std::filesystem::path& terminal_log);

}  // namespace allot::local
