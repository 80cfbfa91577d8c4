// What a partition asks of its jobs, and what it gives those that do not say.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backends/slurm/settings.hpp"
#include "model/resources.hpp"

namespace allot::slurm {

/// Each is 0 unless it is set.
struct JobDefaults {
  std::int64_t cpus_per_gpu = 0;
  Bytes memory_per_gpu = 0;
  Bytes memory_per_cpu = 0;
  Bytes memory_per_node = 0;
  Bytes most_memory_per_node = 0;

  friend bool operator==(const JobDefaults&, const JobDefaults&) = default;
};

struct PartitionRules {
  bool is_default = false;
  bool is_hidden = false;
  bool is_for_root = false;
  bool needs_reservation = false;
  bool gives_whole_nodes = false;
  bool keeps_users_apart = false;
  Words groups;  ///< Like the two other lists of who is allowed: all, when empty.
  Words accounts;
  Words denied_accounts;
  Words qoses;
  Words denied_qoses;
  std::string qos;  ///< Whose limits hold in it.
  std::optional<Duration> max_time;
  std::int64_t min_nodes = 0;
  std::optional<std::int64_t> max_nodes;
  JobDefaults defaults;  ///< With the cluster's, where it has none.

  friend bool operator==(const PartitionRules&, const PartitionRules&) = default;
};

/// From `scontrol show partition`. Throws Failure or BadInput.
std::map<std::string, PartitionRules> read_partitions(std::string_view output, const Settings& settings);

}  // namespace allot::slurm
