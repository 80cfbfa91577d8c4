// A job's --signal. Slurm sends it only ahead of a time limit, so before a stop allot does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/slurm/commands.hpp"

namespace allot::slurm {

struct SqueueRow;

struct StopSignal {
  std::string name;  ///< Or its number.
  bool is_for_shell = false;
  Duration notice = std::chrono::minutes{1};

  /// "B:USR1@120". Throws BadInput.
  static StopSignal parse(std::string_view text);
  /// Looks wherever the job may have said it, since no field of Slurm's shows the flag itself. Throws Away.
  static std::optional<StopSignal> of(const SqueueRow& row, const Words& sbatch_arguments, const Commands& slurm);

  /// Says whether the job was still there to hear it. Throws Failure.
  [[nodiscard]] bool send(const Commands& slurm, const std::string& job) const;

  friend bool operator==(const StopSignal&, const StopSignal&) = default;
};

}  // namespace allot::slurm
