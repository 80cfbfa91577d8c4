// Slurm's nodes and partitions, as sinfo and scontrol show them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "backends/slurm/commands.hpp"
#include "model/cluster.hpp"

namespace allot::slurm {

// The labels by which jobs choose their nodes.
inline std::string partition_label(std::string_view name) { return "partition/" + std::string{name}; }
inline std::string feature_label(std::string_view name) { return "feature/" + std::string{name}; }
inline std::string gpu_type_label(std::string_view name) { return "gpu/" + std::string{name}; }
/// Its value is the same for nodes of the same capacity.
inline constexpr std::string_view size_label = "size";

/// The reason that allot gives for its own drains.
inline constexpr std::string_view allots_drain = "allot: closed by 'allot drain' or 'allot maintenance'";

struct Partition {
  bool is_up = true;
  std::optional<Duration> max_time;
  std::set<std::string> nodes;  ///< Those with GPUs.
};

/// A node with GPUs, as sinfo shows it.
struct SlurmNode {
  Node node;  ///< But for what is `taken`.
  Resources used;
  std::string address;
  bool is_down = false;
  bool is_drained = false;
  bool is_closed = false;      ///< Slurm starts nothing there for now: it is reserved, say, or does not answer.
  bool is_completing = false;  ///< Nor there, until a job has finished exiting.
  std::string reason;
  Time since;  ///< When the reason was given.

  [[nodiscard]] bool is_drained_by_allot() const { return is_drained && reason == allots_drain; }
};

/// The partitions that allot governs, and their nodes with GPUs.
struct SlurmNodes {
  std::map<std::string, Partition> partitions;
  std::map<std::string, SlurmNode> nodes;

  /// One call of sinfo. With nothing `chosen`, every partition that has GPUs is governed. Throws Failure.
  static SlurmNodes ask(const Commands& slurm, const Words& chosen);
  static const SealedFormat& format();
  static SlurmNodes read(std::string_view output, const Words& chosen);

  [[nodiscard]] const SlurmNode* find(const std::string& name) const;

  /// With nothing `taken`.
  [[nodiscard]] Cluster cluster() const;
};

}  // namespace allot::slurm
