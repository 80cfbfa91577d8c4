#include "model/cluster.hpp"

#include <algorithm>

namespace allot {

std::string_view Node::domain(const std::string& level) const {
  if (level == rack_level) return rack;
  const auto found = domains.find(level);
  return found == domains.end() ? std::string_view{} : found->second;
}

std::map<std::string, std::vector<Span>> outages_by_node(const std::vector<Outage>& outages) {
  std::map<std::string, std::vector<Span>> by_node;
  for (const Outage& outage : outages) {
    for (const std::string& node : outage.nodes) by_node[node].push_back({outage.from, outage.until});
  }
  for (auto& [node, spans] : by_node) std::ranges::sort(spans, {}, &Span::from);
  return by_node;
}

std::vector<std::string> Cluster::pools() const {
  std::vector<std::string> found;
  for (const Node& node : nodes) {
    if (std::ranges::find(found, node.pool) == found.end()) found.push_back(node.pool);
  }
  return found;
}

Gpus Cluster::gpus() const {
  Gpus total;
  for (const Node& node : nodes) total += node.capacity.gpus;
  return total;
}

Gpus Cluster::gpus_in(std::string_view pool) const {
  Gpus total;
  for (const Node& node : nodes) {
    if (node.pool == pool) total += node.capacity.gpus;
  }
  return total;
}

const Node* Cluster::find(std::string_view name) const {
  const auto found = std::ranges::find(nodes, name, &Node::name);
  return found == nodes.end() ? nullptr : &*found;
}

}  // namespace allot
