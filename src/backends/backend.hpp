// Back ends run the jobs that the engine has chosen: local/ on this machine, slurm/ and kubernetes/ on a cluster.
// This is the interface that they share. A cluster's back end also implements cluster_manager.hpp.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu_status.hpp"
#include "model/cluster.hpp"
#include "model/job_command.hpp"
#include "model/run.hpp"

namespace allot {

class Manager;

/// The back end adds to the environment what only it knows: the run's GPUs, `ALLOT_DONE` and `ALLOT_SAVED`.
/// The command's `checkpoint_dir` and `output` are absolute, and this job's own.
struct Launch {
  Run run;
  JobCommand command;
  Duration grace{};
  Duration max_loss = default_max_loss;
  std::string account;  ///< The Unix user to run it as. The server has checked that the submitter may.
  JobRequest request;
  std::optional<Duration> time_left;
  std::string home;     ///< Its team's account or namespace, under a cluster's manager.
  std::string outside;  ///< The `OutsideJob` to start. If there is one, the command has only allot's variables.
  bool stops_without_loss = false;
};

/// The job of a cluster's manager that a run gives way to, and where it is to lie.
struct Successor {
  std::string outside;
  std::vector<Part> parts;
};

/// Why a run is stopped, and what is to become of its job.
struct StopCause {
  Outcome outcome = Outcome::cancelled;
  bool resumes = false;
  std::string words;
  /// By the system's clock. A stop that has not begun by then would destroy too much work, and is refused.
  Time lapses = never;
  std::optional<Successor> successor;  ///< A stop is refused too if the manager would not start that job there.
};

/// The run may not be stopped for now, and goes on untouched.
class StopRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The run was not started, and will not be: what it was given has been taken since.
class StartRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The exit code of a command that could not be started, as in a shell.
inline constexpr int cannot_run = 126;

struct RunEnd {
  Time time;                     ///< By the system's clock as it reads now, even if that has been set since.
  std::optional<int> exit_code;  ///< 128 plus the signal, if one ended it. Nothing if the run was lost.
  bool told_to_stop = false;     ///< False if the command exited before the order reached it.
  bool done = false;             ///< It created `$ALLOT_DONE`.
  /// `cancelled`, `time_limit` or `node_failed`, if a cluster's manager ended it unasked; `refused` if it never began.
  std::optional<Outcome> cause;
  bool again = false;  ///< The manager will have it run again, although allot did not stop it.
  /// When a manager gave it its nodes, which is some time after allot did. `never` if it did not come to that.
  std::optional<Time> began;
};

/// Every run that was started and not yet forgotten, with its end once all its processes are gone.
using Listing = std::map<RunId, std::optional<RunEnd>>;

/// What a run has said of its saves.
struct SaveReport {
  std::optional<Time> latest;  ///< By the system's clock.
  std::string problem;         ///< Why its checkpoint folder cannot be watched, for as long as that lasts.

  friend bool operator==(const SaveReport&, const SaveReport&) = default;
};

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

  /// Null if the nodes are allot's alone.
  virtual Manager* manager() { return nullptr; }
  /// Adds to a request of `allot submit` what the back end will give it anyway. Throws BadInput if it cannot run it.
  virtual void prepare(JobRequest& /*request*/, const JobCommand& /*command*/) const {}

  /// Its nodes stay the same, but for what is `taken` of them, until a manager's news says otherwise.
  [[nodiscard]] virtual Cluster cluster() const = 0;
  /// With the latest readings. It does not wait for new ones.
  virtual std::vector<GpuStatus> gpus() = 0;
  /// Lets a GPU that has failed be handed out again. Throws BadInput if it cannot be.
  virtual void put_back(const std::string& gpu) = 0;
  /// What runs are told and not held to, each as "what, and why; the remedy".
  [[nodiscard]] virtual std::vector<std::string> not_enforced() const { return {}; }

  /// A run's command is started at most once. May throw StartRefused.
  virtual void start(const Launch& launch) = 0;
  /// SIGTERM now, and SIGKILL after the run's grace.
  virtual void stop(RunId run) = 0;
  /// Likewise, for a run that the server knows. It is repeated until the run has ended. May throw StopRefused.
  virtual void stop_for(RunId run, const StopCause& /*cause*/) { stop(run); }
  virtual Listing list() = 0;
  /// Of the listed runs that have something to report. It waits for nothing, and a new save rings the doorbell.
  virtual std::map<RunId, SaveReport> saves() { return {}; }
  /// For a run whose end is stored. Its GPUs may then be given to another.
  virtual void forget(RunId run) = 0;
  /// A descriptor that becomes readable when the listing has changed. It only saves waiting for the next look.
  [[nodiscard]] virtual int doorbell() const = 0;

  /// The output of all the job's runs. A negative offset counts from the end.
  [[nodiscard]] virtual LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const = 0;
  /// Adds allot's own words, which whoever is attached to the job sees too.
  virtual void append_to_log(JobId job, std::string_view text) = 0;
  virtual void remove_log(JobId job) = 0;
  /// Whoever is attached to the run has read this far. For a while, its output waits for them rather than be cut.
  virtual void note_reader(RunId /*run*/, std::int64_t /*offset*/) {}

  // A back end whose `prepare` refuses the jobs that take input leaves these as they are.
  /// Returns how many of the bytes the run has room for now.
  virtual std::size_t send_input(RunId /*run*/, std::string_view /*bytes*/) { return 0; }
  virtual void end_input(RunId /*run*/) {}
  virtual void resize_terminal(RunId /*run*/, TerminalSize /*size*/) {}
};

}  // namespace allot
