// The files through which the server and a run's supervisor talk, so that either can be absent. A supervisor may be
// older than the server that reads its files: add to them, and go on reading what was once written.
//
// All that must outlast a loss of power is in the claim: first the last sign of life, and then the end. It lies beside
// the folder, so that a run costs one sync before its command starts and one after it ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/local/cgroup.hpp"
#include "backends/local/done_file.hpp"
#include "backends/local/moment.hpp"

namespace allot::local {

/// All that a supervisor is told at its start.
struct Assignment {
  JobCommand command;
  Duration grace{};
  Duration max_loss = default_max_loss;
  JobId job{};
  std::vector<std::string> devices;
  std::optional<int> shared_gpu;  ///< For a fraction: the engine's number for its device.
  std::filesystem::path log;
  std::string account;           ///< Empty for the server's own user.
  std::optional<DoneFile> done;  ///< For another user. The server's own has it in the run's folder.
  std::optional<Cgroup> cgroup;
  Confines confines;
  std::optional<Cgroup> supervisors_cgroup;
  std::uint64_t open_files = 0;  ///< The command's soft limit. With 0, it is the supervisor's.

  /// A terminal shows what is typed into it, secrets included.
  [[nodiscard]] bool is_unlogged() const { return command.input == Input::terminal && !command.logs_terminal; }
};

class RunFolder {
 public:
  RunFolder(const std::filesystem::path& runs, RunId run) : path_{runs / std::to_string(number(run))} {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Locked from before the supervisor exists until it is gone.
  [[nodiscard]] std::filesystem::path lock() const { return path_ / "lock"; }
  /// A pipe on which the supervisor hears that there is a new order.
  [[nodiscard]] std::filesystem::path doorbell() const { return path_ / "doorbell"; }
  /// The pipe on which the server hears that a run has ended.
  [[nodiscard]] std::filesystem::path servers_doorbell() const { return path_.parent_path() / "doorbell"; }
  /// A pipe to the command's standard input.
  [[nodiscard]] std::filesystem::path input() const { return path_ / "input"; }
  /// `$ALLOT_DONE`.
  [[nodiscard]] std::filesystem::path done(const Assignment& assignment) const;
  [[nodiscard]] bool is_done(const Assignment& assignment) const;
  /// `$ALLOT_SAVED`.
  [[nodiscard]] std::filesystem::path saved(const Assignment& assignment) const;
  /// When that was last touched, whatever date it was given.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> last_touch(const Assignment& assignment) const;

  void create(const Assignment& assignment) const;
  [[nodiscard]] std::optional<Assignment> assignment() const;
  /// It may hold secrets, and only the supervisor that has claimed the run needs it. It never fails.
  void erase_environment() const;

  /// True for one caller only, ever: the one that may start the command.
  [[nodiscard]] bool claim() const;
  [[nodiscard]] bool is_claimed() const { return exists(claim_file()); }

  void order_stop() const { order("stop"); }
  [[nodiscard]] bool stop_is_ordered() const { return exists(path_ / "stop"); }
  void end_input() const { order("end-of-input"); }
  [[nodiscard]] bool input_has_ended() const { return exists(path_ / "end-of-input"); }
  void resize_terminal(TerminalSize size) const;
  [[nodiscard]] std::optional<TerminalSize> terminal_size() const;

  /// How far whoever is attached has read. It never fails.
  void note_reader(std::int64_t offset) const;
  /// Nothing if nobody has read for that long. A run that has only just begun is read from its start.
  [[nodiscard]] std::optional<std::int64_t> reader(Duration within) const;

  /// Tells the server too. A server that is down finds it when it is back.
  void record_saves(const std::optional<Moment>& latest, const std::string& problem) const;
  [[nodiscard]] SaveReport saves() const;

  /// The supervisor gives a sign every few seconds, for the case that it is lost. It never fails.
  void give_sign_of_life() const;
  /// For a run whose supervisor is gone. Nothing if it never gave one.
  [[nodiscard]] std::optional<Moment> last_sign_of_life() const;
  [[nodiscard]] std::filesystem::path claim_file() const { return path_.string() + ".claim"; }

  /// Tells the server too. The end's own time is ignored.
  void record(const RunEnd& end, const Moment& moment) const;
  [[nodiscard]] std::optional<RunEnd> end() const;

  /// What cannot be removed is left to the next server.
  void remove() const;

 private:
  void order(const char* name) const;

  std::filesystem::path path_;
};

/// Makes a named pipe, unless it exists.
void make_pipe(const std::filesystem::path& path);

}  // namespace allot::local
