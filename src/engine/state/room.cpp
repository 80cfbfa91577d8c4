#include "engine/state/room.hpp"

#include <algorithm>

namespace allot::engine {

void Room::book(const Slice& slice, Side side) {
  free.add(-sign(side), slice.resources);
  if (!slice.shares_a_gpu()) return;
  const Gpus fraction = sign(side) * slice.resources.gpus;
  free.gpus += fraction;
  auto place = std::ranges::lower_bound(shared, *slice.gpu, {}, &SharedGpu::gpu);
  if (place == shared.end() || place->gpu != *slice.gpu) {
    place = shared.insert(place, {*slice.gpu});
    free.gpus -= 1_gpus;
  }
  place->used += fraction;
  if (place->used != Gpus{}) return;
  shared.erase(place);
  free.gpus += 1_gpus;
}

Gpus Room::gpus() const {
  Gpus total = free.gpus;
  for (const SharedGpu& one : shared) total += 1_gpus - one.used;
  return total;
}

bool Room::is_overfull() const {
  return !Resources{}.fits_in(free) ||
         std::ranges::any_of(shared, [](const SharedGpu& one) { return one.used > 1_gpus; });
}

int Room::gpu_for(Gpus fraction) const {
  const SharedGpu* fullest = nullptr;
  int unused = 0;
  for (const SharedGpu& one : shared) {
    if (one.gpu == unused) ++unused;
    if (one.used + fraction <= 1_gpus && (fullest == nullptr || one.used > fullest->used)) fullest = &one;
  }
  return fullest == nullptr ? unused : fullest->gpu;
}

Gpus Room::used_of(int gpu) const {
  const auto found = std::ranges::find(shared, gpu, &SharedGpu::gpu);
  return found == shared.end() ? Gpus{} : found->used;
}

bool Room::fits_on(Resources need, int gpu) const {
  const Gpus used = used_of(gpu);
  if (used + need.gpus > 1_gpus) return false;
  need.gpus = used == Gpus{} ? 1_gpus : Gpus{};
  return need.fits_in(free);
}

}  // namespace allot::engine
