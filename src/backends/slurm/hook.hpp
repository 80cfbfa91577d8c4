// The hook is packaging/slurm/job_submit.lua, which slurmctld calls for each job that is submitted or changed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "backends/slurm/settings.hpp"

namespace allot::slurm {

std::string_view hook_text();

/// Which jobs the hook holds. It reads that from the file `allot.conf` beside it, and without one holds all.
struct Mandate {
  bool has_left = false;
  Words partitions;  ///< All, when empty.

  static std::filesystem::path file(const Settings& settings);
  static Mandate parse(std::string_view text);
  static Mandate read(const Settings& settings);
  /// Throws std::system_error.
  void write(const Settings& settings) const;
  /// "govern a b" or "left".
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool covers_any(const Words& names) const;

  friend bool operator==(const Mandate&, const Mandate&) = default;
};

/// Tells the hook where a job that takes whole nodes may get GPUs without asking: in the first partitions with
/// --exclusive, and in the second always. Throws std::system_error.
void write_gpu_partitions(const Settings& settings, const Words& with_gpus, const Words& with_whole_nodes);

struct Hook {
  enum class Kind : std::uint8_t { none, foreign, allots };

  Kind kind = Kind::none;
  Mandate mandate;           ///< As allot's hook sees it, on slurmctld's machine.
  bool is_outdated = false;  ///< It is allot's, but of an earlier release.

  /// Submits nothing.
  static Hook ask(const Commands& slurm, const Settings& settings);
};

/// Whether a hook holds even the jobs without GPUs. It submits one that would begin in a year, and cancels it.
bool holds_every_job(const Commands& slurm, const std::string& partition);

}  // namespace allot::slurm
