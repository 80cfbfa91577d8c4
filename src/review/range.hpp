// The range of one figure, over the replays of a trial.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "review/trial.hpp"

namespace allot::review {

template <typename Value>
struct Range {
  Value low;
  Value median;
  Value high;

  /// Whether all of it is above the other. Two sets of five replays that differ only by chance are so once in 252.
  [[nodiscard]] bool lies_above(const Range& other) const { return low > other.high; }

  /// "38s to 51s", or one value if both ends read the same.
  [[nodiscard]] std::string in_words(const auto& words) const {
    return words(low) == words(high) ? words(low) : words(low) + " to " + words(high);
  }
};

template <typename Figure>
auto range_of(const Fates& fates, const Figure& figure) {
  using Value = std::decay_t<std::invoke_result_t<Figure, const Fate&>>;
  std::vector<Value> values(fates.size());
  std::ranges::transform(fates, values.begin(), std::cref(figure));
  std::ranges::sort(values);
  return Range<Value>{values.front(), values[values.size() / 2], values.back()};
}

}  // namespace allot::review
