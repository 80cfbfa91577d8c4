// The latest counts that found no node on which a part could be cleared (see cycle/node_offers.hpp). Most events touch
// none of those nodes, so the next decisions would repeat them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/state/live_earmark.hpp"

namespace allot::engine {

class FailedCounts {
 public:
  static constexpr std::size_t most_givers = 16;

  struct Giver {
    AccountIndex branch{};
    Gpus of_ripe_runs;
    Gpus of_young_runs;
    std::uint64_t run_changes = 0;

    friend bool operator==(const Giver&, const Giver&) = default;
  };
  /// All that a count depends on, but for closures and guarantees.
  struct Key {
    Gpus part;
    KindMask kinds = 0;
    bool has_best_effort = false;
    std::size_t level = 0;
    Time horizon;
    BindingEarmarks binding;
    std::uint64_t earmark_changes = 0;
    std::uint64_t pool_changes = 0;
    absl::InlinedVector<Giver, most_givers> givers;

    friend bool operator==(const Key&, const Key&) = default;
  };

  /// The branches that might make up a part with their own runs. Null if no such count is known.
  [[nodiscard]] const std::vector<AccountIndex>* find(const Key& key) const {
    const auto found = std::ranges::find(counts_, key, &Count::first);
    return found == counts_.end() ? nullptr : &found->second;
  }
  void add(Key key, std::vector<AccountIndex> mixers) {
    if (counts_.size() < remembered) counts_.emplace_back();
    counts_[added_++ % remembered] = {std::move(key), std::move(mixers)};
  }
  void clear() { *this = {}; }

 private:
  using Count = std::pair<Key, std::vector<AccountIndex>>;

  static constexpr std::size_t remembered = 16;

  std::vector<Count> counts_;
  std::size_t added_ = 0;
};

}  // namespace allot::engine
