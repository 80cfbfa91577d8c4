// The runs, in a file that is written before anything is done about them.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/slurm/save_watcher.hpp"
#include "backends/slurm/sbatch_job.hpp"
#include "backends/slurm/stop_signal.hpp"

namespace allot::slurm {

/// How a run is to be stopped.
enum class Halt : std::uint8_t {
  none,
  requeue,
  cancel,
  time_limit,  ///< Slurm is about to do it, and then the job shows as TIMEOUT, as its owner's scripts expect.
};

/// Why an order to stop a run has been set aside.
enum class Reprieve : std::uint8_t { none, order_lapsed, limit_extended };

/// A run, from the order to start it until the server has stored its end.
struct BookedRun {
  RunId id{};
  JobId job{};
  std::vector<Part> parts;
  Duration grace{};
  std::optional<SbatchJob> own;
  std::string slurm_id;  ///< Empty until Slurm is known to have a job of allot's own.
  // Which of the job's lives it is. Slurm may use a number again once it has lost its state.
  int restarts = 0;
  std::optional<Time> submitted;

  bool has_begun = false;
  std::optional<Time> began;  ///< As Slurm says.
  bool keeps_work = false;    ///< It has saved, or would if it were stopped.
  Halt halt = Halt::none;
  Time stop_lapses = never;          ///< Unless it has begun.
  std::optional<Time> warned_until;  ///< It has had its --signal, and is requeued then or when it exits.
  std::string backoff;               ///< Why it is being taken back, if Slurm would not start it.
  std::optional<RunEnd> end;

  // These are not stored.
  Time patience_since;                    ///< When it was last ordered to start or to stop.
  std::optional<Time> passed_over_since;  ///< Slurm has looked at it, and given a reason for not starting it.
  std::optional<Successor> unvetted;      ///< Slurm has yet to be asked whether it would start that job.
  std::optional<StopSignal> unsent_signal;
  bool is_due = true;  ///< No order has been given for it since the last poll.
  std::int64_t output_copied = 0;
  std::int64_t output_dropped = 0;
  SaveWatcher saves;
  Reprieve reprieve = Reprieve::none;
};

class RunBook {
 public:
  /// Throws if the file cannot be understood.
  explicit RunBook(std::filesystem::path file);

  [[nodiscard]] std::map<RunId, BookedRun>& runs() { return runs_; }
  [[nodiscard]] const std::map<RunId, BookedRun>& runs() const { return runs_; }

  void note_change() { has_changed_ = true; }
  /// If anything has changed. Throws std::system_error.
  void save();

 private:
  std::filesystem::path file_;
  std::map<RunId, BookedRun> runs_;
  bool has_changed_ = false;
};

}  // namespace allot::slurm
