// Slurm's tree of switches, or its blocks, as allot's levels and domains.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"
#include "model/job.hpp"

namespace allot::slurm {

/// The level of the leaves of a tree. Those above it are "switch2", "switch3" and so on.
inline constexpr std::string_view switch_level = "switch";

class Topology {
 public:
  Topology() = default;
  /// From `scontrol show topology`. Any other kind than a tree or blocks gives no levels. Throws Failure or BadInput.
  explicit Topology(std::string_view output);

  /// Gives it the levels, and its nodes their domains.
  void describe(Cluster& cluster) const;
  /// Keeps a job on so many nodes to the places that Slurm would accept.
  void confine(JobRequest& request, std::int64_t nodes) const;

  [[nodiscard]] bool has_blocks() const { return !levels_.empty() && levels_.front().size > 0; }
  [[nodiscard]] bool has_switches() const { return !levels_.empty() && !has_blocks(); }

  friend bool operator==(const Topology&, const Topology&) = default;

 private:
  struct Level {
    std::string name;
    std::int64_t size = 0;                       ///< Of a block, in nodes.
    std::map<std::string, std::string> domains;  ///< By node.

    [[nodiscard]] bool divides_the_cluster() const;

    friend bool operator==(const Level&, const Level&) = default;
  };

  std::vector<Level> levels_;  ///< The narrowest first.
};

}  // namespace allot::slurm
