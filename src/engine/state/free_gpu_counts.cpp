#include "engine/state/free_gpu_counts.hpp"

#include <algorithm>

namespace allot::engine {

void FreeGpuCounts::change(Gpus size, Gpus from, Gpus to) {
  count(size, from, -1);
  count(size, to, 1);
}

void FreeGpuCounts::count(Gpus size, Gpus free, std::int64_t nodes) {
  if (free <= Gpus{}) return;
  total_ += Gpus{nodes * free.count()};
  const bool is_whole = free >= size;
  const auto alike = std::ranges::find_if(
      free_counts_, [&](const Opening& one) { return one.free == free && one.is_whole == is_whole; });
  if (alike == free_counts_.end()) {
    free_counts_.push_back({free, is_whole, nodes});
    return;
  }
  alike->nodes += nodes;
  if (alike->nodes == 0) free_counts_.erase(alike);
}

bool FreeGpuCounts::may_fit(const Shape& shape) const {
  const Gpus wanted = shape.total.gpus;
  if (total_ < wanted) return false;
  if (shape.spread == Spread::gang || wanted.count() < shape.parts) return true;
  std::int64_t parts = 0;
  Gpus whole;
  Gpus for_remainder;
  for (const auto& [free, is_whole, nodes] : free_counts_) {
    if (free.count() >= wanted.count() / shape.parts) parts += nodes;
    if (is_whole) whole += Gpus{nodes * free.count()};
    if (!is_whole) for_remainder = std::max(for_remainder, free);
  }
  return shape.spread == Spread::equal_parts ? parts >= shape.parts : whole + for_remainder >= wanted;
}

}  // namespace allot::engine
