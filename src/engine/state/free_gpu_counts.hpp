// How many of a pool's nodes have how many GPUs free. That rules out most shapes without a visit to any node.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/placement/shape.hpp"

namespace allot::engine {

class FreeGpuCounts {
 public:
  /// A node of that size goes from one number of free GPUs to another. Fewer than none count as none, so a node that
  /// has shrunk under its runs takes nothing from the others.
  void change(Gpus size, Gpus from, Gpus to);

  [[nodiscard]] Gpus total() const { return total_; }
  /// False only if the shape cannot fit.
  [[nodiscard]] bool may_fit(const Shape& shape) const;

 private:
  struct Opening {
    Gpus free;
    bool is_whole = false;
    std::int64_t nodes = 0;
  };

  void count(Gpus size, Gpus free, std::int64_t nodes);

  std::vector<Opening> free_counts_;
  Gpus total_;
};

}  // namespace allot::engine
