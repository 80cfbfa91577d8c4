// A job's --signal. Slurm sends it only ahead of a time limit, so before a stop allot does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/slurm/settings.hpp"

namespace allot::slurm {

struct SqueueRow;

struct StopSignal {
  std::string name;  ///< Or its number.
  bool is_for_shell = false;
  Duration notice = std::chrono::minutes{1};

  /// "B:USR1@120". Throws BadInput.
  static StopSignal parse(std::string_view text);
  /// Looks wherever the job may have said it, since no command of Slurm's shows the flag itself. Throws Away.
  static std::optional<StopSignal> ask(const Commands& slurm, const Settings& settings, const SqueueRow& row);

  /// Says whether the job was still there to hear it. Throws Failure.
  [[nodiscard]] bool send(const Commands& slurm, const std::string& job) const;

  friend bool operator==(const StopSignal&, const StopSignal&) = default;
};

/// The last value of the option in the #SBATCH lines that count. Empty if there is none.
std::string option_in_script(std::string_view script, std::string_view option);
/// Likewise in sbatch's command line, as Slurm records it: without its quotes. `script` is where sbatch's options end.
std::string option_in_submit_line(std::string_view line, std::string_view option, std::string_view script);

}  // namespace allot::slurm
