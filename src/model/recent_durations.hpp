// What is known of how long a job will take: the durations of jobs like it that lasted longer than it has so far.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "model/job.hpp"

namespace allot {

/// How long the latest jobs of some group took.
class RecentDurations {
 public:
  static constexpr std::size_t remembered = 101;

  void add(Duration duration) {
    latest_.push_back(duration);
    if (latest_.size() > remembered) latest_.pop_front();
  }

  [[nodiscard]] bool is_empty() const { return latest_.empty(); }

  /// The latest that took longer than `ran`, and no more than `most` of them.
  [[nodiscard]] std::vector<Duration> longer_than(Duration ran, std::size_t most = remembered) const {
    std::vector<Duration> longer;
    for (auto past = latest_.rbegin(); past != latest_.rend() && longer.size() < most; ++past) {
      if (*past > ran) longer.push_back(*past);
    }
    return longer;
  }

 private:
  std::deque<Duration> latest_;
};

/// How much longer a job that has run for `ran` goes on, if it takes as long as this percentile (0 to 99) of `longer`.
inline std::optional<Duration> predict_remaining(std::vector<Duration> longer, Duration ran, std::int64_t percentile) {
  if (longer.empty()) return std::nullopt;
  const auto chosen = longer.begin() + (percentile * std::ssize(longer) / 100);
  std::ranges::nth_element(longer, chosen);
  return *chosen - ran;
}

}  // namespace allot
