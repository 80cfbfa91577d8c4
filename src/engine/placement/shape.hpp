// The ways in which a job can lie on nodes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/placement/space.hpp"

namespace allot::engine {

/// How a job lies on nodes.
enum class Spread : std::uint8_t {
  equal_parts,  ///< On a given number of nodes, which may be one.
  whole_nodes,  ///< On whole nodes, with the remainder on one more.
  gang,         ///< Each member whole on a node.
};

/// The nodes that a job may use.
class NodeSet {
 public:
  NodeSet(const Layout& layout, PoolIndex pool, std::vector<NodeIndex> nodes);

  [[nodiscard]] bool contains(NodeIndex node) const { return has_[static_cast<std::size_t>(node)]; }
  [[nodiscard]] const std::vector<NodeIndex>& list() const { return nodes_; }
  /// Those of which it has any node, and those of which it has all.
  [[nodiscard]] KindMask kinds() const { return kinds_; }
  [[nodiscard]] KindMask whole_kinds() const { return whole_kinds_; }
  /// One of each kind.
  [[nodiscard]] const std::vector<NodeIndex>& examples() const { return examples_; }

 private:
  std::vector<NodeIndex> nodes_;
  std::vector<bool> has_;
  std::vector<NodeIndex> examples_;
  KindMask kinds_ = 0;
  KindMask whole_kinds_ = 0;
};

/// Members of a gang that are alike, and the nodes that may take one.
struct MemberGroup {
  std::size_t place = 0;  ///< Among the request's `members`.
  int count = 1;
  Resources each;
  std::shared_ptr<const NodeSet> allowed;
};

/// One way to meet a request: what it needs, and the nodes of one pool that may give it.
struct Shape {
  Resources total;
  Spread spread = Spread::equal_parts;
  std::int64_t parts = 1;       ///< For `equal_parts`.
  std::int64_t most_nodes = 0;  ///< On which it can come to lie.
  Gpus smallest_part;           ///< That it can have on a node.
  PoolIndex pool{};
  int preference = 0;  ///< The lower is its user's earlier choice.
  std::shared_ptr<const NodeSet> allowed;
  std::optional<std::size_t> within;  ///< The level of which one domain must hold it, or each segment.
  std::int64_t segment = 0;           ///< If it has several, the nodes in each.
  // For a gang.
  std::vector<MemberGroup> groups;  ///< The hardest to place first.
  bool one_on_each_node = false;

  [[nodiscard]] const std::vector<NodeIndex>& nodes() const { return allowed->list(); }
  [[nodiscard]] bool is_on_one_node() const { return spread == Spread::equal_parts && parts == 1; }
  /// One of the equal parts.
  [[nodiscard]] Resources part() const;
  /// So many of its GPUs, with their proportion of the rest.
  [[nodiscard]] Resources part(Gpus gpus) const;
  /// A node without room for this is of no use to it.
  [[nodiscard]] Resources least() const;
  /// For a job that needs so much in all. A gang's members say that themselves.
  [[nodiscard]] Shape with(MilliCpus cpus, Bytes memory) const;
  void waive_cpus_and_memory();
};

/// `amount * part / whole`, without overflow.
std::int64_t proportion(std::int64_t amount, std::int64_t part, std::int64_t whole);

/// Whether a node has the GPU model, GPU memory, data label and labels that a job needs, and no taint that keeps it
/// away. An empty model stands for any.
bool suits(const Node& node, const JobRequest& request, const std::string& model);

/// Best first. Each of them fits on the empty cluster.
std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request);

bool fits_the_empty_cluster(const Layout& layout, const Shape& shape);

/// The least that `weight_on` makes of it.
Gpus least_weight(const Layout& layout, const Shape& shape, const Resources& total);

}  // namespace allot::engine
