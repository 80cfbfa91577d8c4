// Slurm's nodes and partitions, as sinfo and scontrol show them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backends/slurm/settings.hpp"
#include "model/cluster.hpp"

namespace allot::slurm {

// The labels by which jobs choose their nodes.
inline std::string partition_label(std::string_view name) { return "partition/" + std::string{name}; }
inline std::string feature_label(std::string_view name) { return "feature/" + std::string{name}; }
inline std::string gpu_type_label(std::string_view name) { return "gpu/" + std::string{name}; }
inline std::string reservation_label(std::string_view name) { return "reservation/" + std::string{name}; }
/// Its value is the same for nodes of the same capacity.
inline constexpr std::string_view size_label = "size";
/// How many CPUs Slurm hands out at a time, and how many a core has.
inline constexpr std::string_view cpu_step_label = "cpu-step";
inline constexpr std::string_view threads_label = "threads";
inline constexpr std::string_view scratch_label = "tmp";  ///< In MiB.

/// The named resource by which GPUs of a type are counted, if some node has that type beside another.
inline std::string gpu_type_resource(std::string_view name) { return "gpu:" + std::string{name}; }

/// What sinfo does not tell of a node.
struct Hardware {
  std::int64_t spared_cpus = 0;  ///< Slurm keeps these, and so much memory, for the node's own daemons.
  Bytes spared_memory = 0;
  std::int64_t threads = 1;
  std::int64_t cpu_step = 1;
  std::int64_t scratch = 0;
};

using HardwareByNode = std::map<std::string, Hardware>;

/// From `scontrol show node`. Throws Failure.
HardwareByNode read_hardware(std::string_view output, const Settings& settings);

/// The reason that allot gives for its own drains.
inline constexpr std::string_view allots_drain = "allot: closed by 'allot drain' or 'allot maintenance'";

struct Partition {
  bool is_up = true;
  std::string pool;
  std::optional<Duration> max_time;
  std::set<std::string> nodes;  ///< Those with GPUs.
  Words cpu_nodes;              ///< Those without.

  friend bool operator==(const Partition&, const Partition&) = default;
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
  [[nodiscard]] bool is_drained_by_others() const { return is_drained && reason != allots_drain; }
};

/// The partitions that allot governs, and their nodes with GPUs.
struct SlurmNodes {
  std::map<std::string, Partition> partitions;
  std::map<std::string, SlurmNode> nodes;
  std::map<std::string, Node> cpu_nodes;  ///< Without GPUs, in those partitions. Slurm alone places jobs on them.
  std::set<std::string> unknown_states;   ///< A node in one of these is taken to be closed.

  /// One call of sinfo. With nothing `chosen`, every partition that has GPUs is governed. Throws Failure.
  static SlurmNodes ask(const Commands& slurm, const Words& chosen, const HardwareByNode& hardware = {});
  static const SealedFormat& format();
  static SlurmNodes read(std::string_view output, const Words& chosen, const HardwareByNode& hardware = {});

  [[nodiscard]] const SlurmNode* find(const std::string& name) const;
  /// Of those partitions, with GPUs or without.
  [[nodiscard]] Words nodes_of(const Words& partition_names) const;

  /// With nothing `taken`.
  [[nodiscard]] Cluster cluster() const;
};

}  // namespace allot::slurm
