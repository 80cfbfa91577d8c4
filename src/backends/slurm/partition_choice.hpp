// Which partitions a job may start in.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/slurm/nodes.hpp"
#include "backends/slurm/site.hpp"

namespace allot::slurm {

using Partitions = std::map<std::string, Partition>;

struct PartitionChoice {
  Words open;             ///< The best first.
  std::string waits_for;  ///< If there are none.
};

/// Of those that a job of Slurm's names. Its `time` is the least that it would accept.
PartitionChoice choose_among(const Words& named, const Consumer& job, std::int64_t nodes, const Site& site,
                             const Partitions& partitions);

/// For a job of `allot submit`, which names none. Its `time` is cut to fit, so that bars it from none.
PartitionChoice choose_for_own(Consumer job, std::int64_t nodes, const Site& site, const Partitions& partitions);
/// The time limit that such a job then gets there. Nothing for none.
std::optional<Duration> time_for_own(Consumer job, const std::string& partition, const Site& site,
                                     const Partitions& partitions);

}  // namespace allot::slurm
