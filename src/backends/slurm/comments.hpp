// What Slurm has no field for goes in a job's Comment (its user's `allot: key=value`) and AdminComment (allot's own).
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/job.hpp"

namespace allot::slurm {

/// What job_submit.lua adds to the comment of a job that reports a save.
struct SaveStamp {
  Time time;         ///< By slurmctld's clock, rounded down.
  int restarts = 0;  ///< Of the run that has saved.

  friend bool operator==(const SaveStamp&, const SaveStamp&) = default;
};

/// Its owner's to write, so nothing in it is trusted: "[held] allot: tier=urgent [allot says: ...]".
struct Comment {
  bool on_hold = false;  ///< A person holds the job. job_submit.lua marks that, since to Slurm it is held anyway.
  std::string owners;
  std::string notice;
  std::optional<SaveStamp> save;

  static Comment read(std::string_view text);
  /// With the notice cut to fit, and without the save, which allot has seen by then.
  [[nodiscard]] std::string text() const;

  /// Applies the settings that follow "allot:". Throws BadInput.
  void apply_to(JobRequest& request) const;

  /// The setting `signal`, for a job whose own --signal Slurm does not tell.
  [[nodiscard]] std::string signal() const;

  /// By which a job of `allot submit` is found, if sbatch's answer is lost.
  static std::string of_ticket(std::string_view ticket);
  [[nodiscard]] std::optional<std::string> ticket() const;
};

/// What allot leaves in the AdminComment when it overwrites a job's list of nodes. Owners cannot write there, and it
/// can be read without the server.
struct Pin {
  RunId run{};
  std::string job;          ///< So that no two jobs have the same comment, by which one is found in slurmctld's state.
  std::string asked_nodes;  ///< The owner's --nodelist.
  std::int64_t most_nodes = 0;                  ///< Of the owner's range of nodes.
  std::optional<std::string> asked_exclusions;  ///< The owner's --exclude, if allot has written there too.
  std::optional<Duration> switch_wait;          ///< Likewise, the time of their --switches.
  std::optional<Time> warned_until;  ///< It has had its --signal, so that `allot slurm leave` can finish the stop.

  friend bool operator==(const Pin&, const Pin&) = default;
};

struct AdminComment {
  std::string sites;
  std::optional<Pin> pin;

  static AdminComment read(std::string_view text);
  /// What job_submit.lua has noted of the job, as "allot-NAME=VALUE", since none of Slurm's commands shows it.
  [[nodiscard]] std::string hooks_note(std::string_view name) const;
  [[nodiscard]] bool pins(RunId run) const { return pin && pin->run == run; }
  [[nodiscard]] std::string text() const;
};

}  // namespace allot::slurm
