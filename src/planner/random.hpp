// SplitMix64. The standard's distributions differ between libraries, and a plan must not.
#pragma once

#include <cstdint>

namespace allot::planner {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_{seed} {}

  /// From 0 to `count` - 1.
  int below(std::int64_t count) { return static_cast<int>(((next() >> 32U) * count) >> 32U); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool one_in(int count) { return below(count) == 0; }
  /// From 0 to just under 1.
  double fraction() { return static_cast<double>(static_cast<std::int64_t>(next() >> 11U)) * 0x1p-53; }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace allot::planner
