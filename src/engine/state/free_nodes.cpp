#include "engine/state/free_nodes.hpp"

#include <functional>

namespace allot::engine {
namespace {

/// Empty buckets are kept for their memory, unless a pool's nodes are so large that they would pile up.
constexpr std::size_t kept_buckets = 32;

}  // namespace

void FreeNodes::Bucket::book(std::uint32_t place, Side side) {
  words_.resize(std::max(words_.size(), (place / word_size) + 1));
  words_[place / word_size] ^= std::uint64_t{1} << (place % word_size);
  count_ += sign(side);
}

void FreeNodes::book(std::uint32_t place, const Room& room, Side side) {
  const Gpus whole = std::max(room.free.gpus, Gpus{});
  auto bucket = std::ranges::lower_bound(buckets_, whole, {}, &Bucket::free);
  if (bucket == buckets_.end() || bucket->free() != whole) bucket = buckets_.emplace(bucket, whole);
  bucket->book(place, side);
  if (bucket->empty() && buckets_.size() > kept_buckets) buckets_.erase(bucket);

  const Gpus left_of_shared = std::max(room.gpus() - room.free.gpus, Gpus{});
  if (left_of_shared > Gpus{}) sharing_.book(place, side);
  total_ += sign(side) * (whole + left_of_shared);
}

Gpus FreeNodes::most() const {
  if (!sharing_.empty()) return total_;
  const auto emptiest_first = buckets_ | std::views::reverse;
  const auto emptiest = std::ranges::find_if_not(emptiest_first, &Bucket::empty);
  return emptiest == emptiest_first.end() ? Gpus{} : emptiest->free();
}

}  // namespace allot::engine
