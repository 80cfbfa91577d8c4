#include "model/cluster.hpp"

#include <algorithm>

namespace allot {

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
