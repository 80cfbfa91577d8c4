#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/layout.hpp"

namespace allot::engine {

/// How a job lies on nodes (promise 1).
enum class Spread : std::uint8_t {
  equal_parts,  ///< On a given number of nodes, which may be one.
  whole_nodes,  ///< On whole nodes, with the remainder on one more.
};

/// One way to meet a request: what it needs, and the nodes of one pool that may give it.
struct Shape {
  Resources total;
  Spread spread = Spread::equal_parts;
  std::int64_t parts = 1;  ///< For `equal_parts`.
  PoolIndex pool{};
  std::vector<NodeIndex> nodes;

  /// One of the equal parts.
  [[nodiscard]] Resources part() const;
  /// So many of its GPUs, with their proportion of its CPUs and memory.
  [[nodiscard]] Resources part(Gpus gpus) const;
};

/// A request's shapes, best first. Each of them fits on the empty cluster.
struct Choices {
  std::size_t id = 0;
  std::vector<Shape> shapes;
};

/// Whether a node has the GPU model, GPU memory and data label that a job needs. An empty model stands for any.
bool suits(const Node& node, const JobRequest& request, const std::string& model);

std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request);

/// Jobs that ask for the same share one `Choices`.
class ShapeCatalogue {
 public:
  std::shared_ptr<const Choices> intern(const Layout& layout, const JobRequest& request);

 private:
  using Names = std::vector<std::string>;
  using Key = std::tuple<Resources, std::optional<int>, Names, Names, Bytes, std::string>;

  std::map<Key, std::shared_ptr<const Choices>> known_;
};

}  // namespace allot::engine
