// What a job has of one node, and what is free there.
#pragma once

#include <optional>
#include <vector>

#include "engine/state/table.hpp"
#include "model/resources.hpp"

namespace allot::engine {

/// What a job has of one node.
struct Slice {
  NodeIndex node{};
  Resources resources;
  std::vector<int> members;  ///< As in a `Part`, if its shape is a gang's.
  std::optional<int> gpu;    ///< That a fraction lies on.

  [[nodiscard]] bool shares_a_gpu() const { return gpu && resources.gpus > Gpus{}; }
};

/// In the order of the nodes.
using Placement = std::vector<Slice>;

/// What is free on one node. It is less than nothing where the node has shrunk under its runs.
struct Room {
  struct SharedGpu {
    int gpu = 0;
    Gpus used;
  };

  Resources free;  ///< Its GPUs are whole: one that holds any fraction is not among them.
  std::vector<SharedGpu> shared;

  void book(const Slice& slice, Side side);

  /// With what is left of the shared ones.
  [[nodiscard]] Gpus gpus() const;
  [[nodiscard]] bool fits(const Resources& need) const {
    return need.gpus.is_fraction() ? fits_on(need, gpu_for(need.gpus)) : need.fits_in(free);
  }
  [[nodiscard]] bool has_room_for(const Slice& slice) const {
    return slice.shares_a_gpu() ? fits_on(slice.resources, *slice.gpu) : slice.resources.fits_in(free);
  }
  [[nodiscard]] bool is_overfull() const;
  /// The fullest shared GPU that has room for the fraction, or else the first number that none has.
  [[nodiscard]] int gpu_for(Gpus fraction) const;
  /// Nothing, of one that is not shared.
  [[nodiscard]] Gpus used_of(int gpu) const;

 private:
  [[nodiscard]] bool fits_on(Resources need, int gpu) const;
};

using Rooms = Table<NodeIndex, Room>;

}  // namespace allot::engine
