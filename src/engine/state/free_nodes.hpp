// One pool's nodes by how many GPUs they have free, so that a search looks only at those which could do.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ranges>
#include <vector>

#include "engine/state/layout.hpp"

namespace allot::engine {

class FreeNodes {
 public:
  /// The nodes that have as many whole GPUs free, as bits by their places in the pool.
  class Bucket {
   public:
    explicit Bucket(Gpus free = {}) : free_{free} {}

    void book(std::uint32_t place, Side side);
    [[nodiscard]] Gpus free() const { return free_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }

    /// In order, until `visit` says true.
    template <typename Visit>
    [[nodiscard]] bool any_of(const PoolInfo& pool, const Visit& visit) const {
      std::int64_t left = count_;
      for (std::size_t word = 0; left > 0; ++word) {
        for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1, --left) {
          if (visit(pool.nodes[(word * word_size) + std::countr_zero(bits)])) return true;
        }
      }
      return false;
    }

   private:
    static constexpr std::size_t word_size = 64;

    Gpus free_;
    std::int64_t count_ = 0;
    std::vector<std::uint64_t> words_;
  };

  /// Fewer than none count as none, so a node that has shrunk under its runs takes nothing from the others.
  void book(std::uint32_t place, const Room& room, Side side);

  /// With what is left of shared GPUs.
  [[nodiscard]] Gpus total() const { return total_; }
  /// No node has more.
  [[nodiscard]] Gpus most() const;
  /// The nodes on which a part of that size may fit, the fullest first. A node with a shared GPU may come twice.
  template <typename Visit>
  [[nodiscard]] bool any_bucket_for(Gpus part, const Visit& visit) const {
    if (part.is_fraction() && !sharing_.empty() && visit(sharing_)) return true;
    return std::ranges::any_of(buckets_,
                               [&](const Bucket& one) { return one.free() >= part && !one.empty() && visit(one); });
  }
  /// The emptiest first, and none that is full.
  template <typename Visit>
  [[nodiscard]] bool any_bucket_from_the_emptiest(const Visit& visit) const {
    return std::ranges::any_of(buckets_ | std::views::reverse,
                               [&](const Bucket& one) { return one.free() > Gpus{} && !one.empty() && visit(one); }) ||
           visit(sharing_);
  }

 private:
  std::vector<Bucket> buckets_;  ///< The fullest first.
  Bucket sharing_;               ///< Those on which a shared GPU has something left.
  Gpus total_;
};

}  // namespace allot::engine
