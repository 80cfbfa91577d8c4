// What is free on all nodes in a what-if, and placements on them.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/state/layout.hpp"
#include "model/run.hpp"

namespace allot::engine {

using Nodes = std::span<const NodeIndex>;

/// Null if it has nothing there.
const Slice* slice_on(const Placement& placement, NodeIndex node);

/// By the names of the nodes, as runs are stored, and back. Nodes that have left the cluster are left out.
Part part_of(const Layout& layout, const Slice& slice);
std::vector<Part> parts_of(const Layout& layout, const Placement& placement);
Placement placement_of(const Layout& layout, std::span<const Part> parts);

/// The GPUs that so much keeps from others on such a node: its own, or as many as go with its CPUs or its memory.
/// A node without GPUs is shared as if it had some.
Gpus weight_on(const Resources& capacity, const Resources& amount);

/// Some changes laid over the rooms of all nodes. It copies only those that it changes.
class Space {
 public:
  explicit Space(const Rooms& rooms) : rooms_{&rooms} {}
  explicit Space(Rooms&&) = delete;

  /// Good until the next change.
  const Room& operator[](NodeIndex node) const { return places_.empty() ? (*rooms_)[node] : look_up(node); }
  Room& edit(NodeIndex node);

  void take(const Slice& slice) { edit(slice.node).book(slice, Side::in); }
  void give_back(const Slice& slice) { edit(slice.node).book(slice, Side::out); }
  void take(const Placement& placement);
  [[nodiscard]] bool has_room_for(const Placement& placement) const;

 private:
  [[nodiscard]] const Room& look_up(NodeIndex node) const;

  const Rooms* rooms_;
  std::vector<std::pair<NodeIndex, std::uint32_t>> places_;  ///< In `changed_`, by node.
  std::vector<Room> changed_;
};

}  // namespace allot::engine
