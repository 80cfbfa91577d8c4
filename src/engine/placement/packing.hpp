// Packs a job onto given nodes, whatever their domains.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "engine/placement/shape.hpp"

namespace allot::engine {

/// How much of a job some nodes could hold. Of two, the greater is the roomier.
struct Capacity {
  Gpus usable;
  Gpus for_remainder;

  friend auto operator<=>(const Capacity&, const Capacity&) = default;
};

class Packer {
 public:
  Packer(const Layout& layout, const Shape& shape, const Space& space)
      : layout_{layout}, shape_{shape}, space_{space} {}

  [[nodiscard]] bool fits(Nodes nodes) const;
  /// On the fullest nodes that will do, in no order. Ties go to the earlier node.
  [[nodiscard]] std::optional<Placement> pack(Nodes nodes) const;
  [[nodiscard]] Capacity capacity(Nodes nodes) const;
  /// Whether the job could have all of the node's GPUs.
  [[nodiscard]] bool is_whole(NodeIndex node) const;

 private:
  [[nodiscard]] Gpus free_gpus(NodeIndex node) const { return space_[node].free.gpus; }
  [[nodiscard]] std::optional<Placement> on_one_node(Nodes nodes) const;
  [[nodiscard]] std::optional<Placement> equal_parts(Nodes nodes) const;
  [[nodiscard]] std::optional<Placement> whole_nodes(Nodes nodes) const;

  const Layout& layout_;
  const Shape& shape_;
  const Space& space_;
  mutable Resources whole_part_;  ///< On the last whole node. Most are of one size, and it takes several divisions.
};

}  // namespace allot::engine
