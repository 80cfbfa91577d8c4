#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/cluster.hpp"
#include "model/job_command.hpp"
#include "model/run.hpp"

namespace allot {

/// The back end adds to the environment what only it knows: the run's GPUs and `ALLOT_DONE`.
struct Launch {
  Run run;
  JobCommand command;
  Duration grace{};
};

struct RunEnd {
  Time time;
  std::optional<int> exit_code;  ///< 128 plus the signal, if one ended it. Nothing if the run was lost.
  bool told_to_stop = false;     ///< False if the command exited before the order reached it.
  bool done = false;             ///< It created `$ALLOT_DONE`.
};

/// Every run that was started and not yet forgotten, with its end once all its processes are gone.
using Listing = std::map<RunId, std::optional<RunEnd>>;

struct LogPiece {
  std::string bytes;
  std::int64_t next_offset = 0;
};

/// Where runs happen. Runs outlive this object, and a new one finds them again. Orders may be repeated, and one that
/// throws may or may not have taken effect: the next listing tells.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual Cluster cluster() const = 0;

  /// A run's command is started at most once.
  virtual void start(const Launch& launch) = 0;
  /// SIGTERM now, and SIGKILL after the run's grace.
  virtual void stop(RunId run) = 0;
  virtual Listing list() = 0;
  /// For a run whose end is stored. Its GPUs may then be given to another.
  virtual void forget(RunId run) = 0;
  /// A descriptor that becomes readable when the listing has changed. It only saves waiting for the next look.
  [[nodiscard]] virtual int doorbell() const = 0;

  /// The output of all the job's runs. A negative offset counts from the end.
  [[nodiscard]] virtual LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const = 0;
  /// Returns how many of the bytes the run has room for now.
  virtual std::size_t send_input(RunId run, std::string_view bytes) = 0;
  virtual void end_input(RunId run) = 0;
  virtual void resize_terminal(RunId run, TerminalSize size) = 0;
};

}  // namespace allot
