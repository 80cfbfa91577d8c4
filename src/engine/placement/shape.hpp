// The ways in which a job can lie on nodes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/state/layout.hpp"

namespace allot::engine {

/// How a job lies on nodes.
enum class Spread : std::uint8_t {
  equal_parts,  ///< On a given number of nodes, which may be one.
  whole_nodes,  ///< On whole nodes, with the remainder on one more.
  gang,         ///< Each member whole on a node.
};

/// Members of a gang that are alike, and the nodes that may take one.
struct MemberGroup {
  std::size_t place = 0;  ///< Among the request's `members`.
  int count = 1;
  Resources each;
  Table<NodeIndex, std::uint8_t> allowed;
};

/// One way to meet a request: what it needs, and the nodes of one pool that may give it.
struct Shape {
  Resources total;
  Spread spread = Spread::equal_parts;
  std::int64_t parts = 1;       ///< For `equal_parts`.
  std::int64_t most_nodes = 0;  ///< On which it can come to lie.
  PoolIndex pool{};
  std::vector<NodeIndex> nodes;
  // For a gang.
  std::vector<MemberGroup> groups;  ///< The hardest to place first.
  bool one_on_each_node = false;

  /// One of the equal parts.
  [[nodiscard]] Resources part() const;
  /// So many of its GPUs, with their proportion of its CPUs and memory.
  [[nodiscard]] Resources part(Gpus gpus) const;
  void waive_cpus_and_memory();
};

/// A request's shapes, best first. Each of them fits on the empty cluster.
struct Choices {
  std::size_t id = 0;
  std::vector<Shape> shapes;
};

/// Whether a node has the GPU model, GPU memory, data label and labels that a job needs, and no taint that keeps it
/// away. An empty model stands for any.
bool suits(const Node& node, const JobRequest& request, const std::string& model);

std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request);

/// Jobs that ask for the same share one `Choices`. Those that no job has are forgotten in time.
class ShapeCatalogue {
 public:
  std::shared_ptr<const Choices> intern(const Layout& layout, const JobRequest& request);
  [[nodiscard]] std::size_t size() const { return known_.size(); }

 private:
  using Names = std::vector<std::string>;
  using Key =
      std::tuple<Resources, std::optional<int>, Names, Names, Bytes, std::string, NodeChoice, std::vector<Members>>;

  void forget_unused();

  std::map<Key, std::shared_ptr<const Choices>, std::less<>> known_;
  std::size_t last_id_ = 0;
  std::size_t in_use_ = 0;  ///< When it last forgot the others.
};

}  // namespace allot::engine
