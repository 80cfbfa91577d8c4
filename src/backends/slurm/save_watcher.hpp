// How a run under Slurm reports its saves.
#pragma once

#include <optional>

#include "backends/backend.hpp"
#include "backends/checkpoint_folder.hpp"
#include "backends/slurm/comments.hpp"
#include "backends/slurm/sbatch_job.hpp"

namespace allot::slurm {

/// Follows the signs that one run has saved. The clocks of nodes and file servers are not the server's, so a save is
/// dated by the last look that did not see it yet, which is never too late.
class SaveWatcher {
 public:
  /// For a run that an earlier server began. What its files show at the first look is of unknown age.
  SaveWatcher() = default;
  explicit SaveWatcher(Time start) : start_{start}, last_look_{start} {}

  /// `own` is that of a run of `allot submit`. The stamp was read, and the files will be, no earlier than `time`.
  void look(const std::optional<SaveStamp>& stamp, const std::optional<SbatchJob>& own, Time time);

  [[nodiscard]] const SaveReport& report() const { return report_; }

 private:
  void look_at_saved_file(const Spool& spool);
  void look_at_folder(const SbatchJob& own);
  void note(std::optional<Time> save) { report_.latest = std::max(report_.latest, save); }

  Time start_;
  std::optional<Time> last_look_;
  std::optional<SaveStamp> stamp_;
  std::optional<Spool::Touch> touch_;
  std::optional<CheckpointFolder> folder_;
  Time folder_is_due_;
  SaveReport report_;
};

}  // namespace allot::slurm
