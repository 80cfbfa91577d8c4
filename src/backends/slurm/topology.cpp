#include "backends/slurm/topology.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "backends/slurm/records.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

Topology::Topology(std::string_view output) {
  std::map<std::int64_t, Level> by_width;
  for (const std::string_view kind : {"SwitchName", "BlockName", "AggregatedBlock"}) {
    for (const Record& record : records_in(output, kind)) {
      const Words nodes = expand_nodes(record["Nodes"]);
      Level level{.name = "block"};
      std::int64_t width = 0;
      if (kind == "SwitchName") {
        width = record.number("Level").value_or(0);
        level.name = width == 0 ? std::string{switch_level} : fmt::format("{}{}", switch_level, width + 1);
      } else {
        level.size = record.number("BlockSize").value_or(std::ssize(nodes));  // Printed since 24.11.
        if (kind == "AggregatedBlock") level.name += std::to_string(width = level.size);
      }
      Level& known = by_width.try_emplace(width, std::move(level)).first->second;
      for (const std::string& node : nodes) known.domains.try_emplace(node, record[kind]);
    }
  }
  for (auto& [width, level] : by_width) {
    // A switch may skip a level, and the last blocks may be too few for a wider one.
    for (const Level& narrower : levels_ | std::views::reverse) {
      level.domains.insert(narrower.domains.begin(), narrower.domains.end());
    }
    levels_.push_back(std::move(level));
  }
}

bool Topology::Level::divides_the_cluster() const {
  return std::ranges::any_of(domains, [this](const auto& one) { return one.second != domains.begin()->second; });
}

void Topology::describe(Cluster& cluster) const {
  if (levels_.empty()) return;
  if (std::ranges::all_of(cluster.nodes, &std::string::empty, &Node::rack)) cluster.levels.clear();
  for (const Level& level : levels_) {
    if (&level != &levels_.front() && !level.divides_the_cluster()) break;
    cluster.levels.insert(cluster.levels.begin(), level.name);
    for (Node& node : cluster.nodes) {
      const auto domain = level.domains.find(node.name);
      if (domain != level.domains.end()) node.domains[level.name] = domain->second;
    }
  }
}

void Topology::confine(JobRequest& request, std::int64_t nodes) const {
  if (levels_.empty() || nodes < 2 || (!request.within.empty() && !request.within_for)) return;
  const auto require = [&](const Level& level) {
    if (!level.divides_the_cluster()) return;
    request.within = level.name;
    request.within_for.reset();
  };
  if (has_switches()) {
    require(levels_.back());  // Trees without a common switch are never spanned.
    return;
  }
  const std::int64_t together = request.segment.value_or(nodes);
  const auto large_enough = std::ranges::find_if(levels_, [&](const Level& level) { return level.size >= together; });
  if (large_enough != levels_.end() && large_enough->divides_the_cluster()) {
    require(*large_enough);
    return;
  }
  // Slurm gives a larger job as few blocks as can hold it.
  for (const Level& level : levels_ | std::views::reverse) {
    if (level.size >= together || nodes % level.size != 0) continue;
    require(level);
    if (request.within == level.name) request.segment = static_cast<int>(level.size);
    return;
  }
}

}  // namespace allot::slurm
