// Holds back the successors of replicas that crashed: for a second, and twice as long for each crash in a row.
#pragma once

#include <algorithm>
#include <optional>

#include "model/run.hpp"

namespace allot::services {

class Backoff {
 public:
  explicit Backoff(Duration warm_up) : warm_up_{warm_up} {}

  void note_crash(Time started, Time ended) {
    // Replicas that crash together count once.
    const bool is_new = crashes(ended) == 0 || started >= last_;
    withheld_ = withheld(ended) + 1;
    if (!is_new) return;
    crashes_ = crashes(ended) + 1;
    last_ = ended;
    retry_ = ended + std::min<Duration>(std::chrono::seconds{1U << std::min(crashes_ - 1, 16)}, longest_wait);
  }

  [[nodiscard]] int crashes(Time now) const { return now < retry_ + warm_up_ + forgiven_after ? crashes_ : 0; }
  /// How many of the missing replicas are not to be submitted yet.
  [[nodiscard]] int withheld(Time now) const { return now < retry_ ? withheld_ : 0; }
  [[nodiscard]] std::optional<Time> retry(Time now) const {
    return now < retry_ ? std::optional{retry_} : std::nullopt;
  }

 private:
  static constexpr Duration longest_wait = std::chrono::minutes{5};
  static constexpr Duration forgiven_after = std::chrono::minutes{10};

  Duration warm_up_;
  int crashes_ = 0;
  int withheld_ = 0;
  Time last_;
  Time retry_;
};

}  // namespace allot::services
