#pragma once

#include <cstdint>

#include "engine/ledger.hpp"

namespace allot::engine {

/// GPU time beyond the guarantee for each unit of share. The lowest is the furthest behind.
enum class Standing : std::int64_t {};

/// Promise 6, as one order for starting and for stopping.
///
/// A standing counts what a team has used in the window, and what its present GPUs will use in the next hour. So
/// teams that start together get GPUs in the ratio of their shares, and each start or stop moves a standing at once.
class Shares {
 public:
  explicit Shares(Duration window);

  [[nodiscard]] Standing standing(const Account& account) const { return standing(account, account.charged); }

  /// Whether `behind` may take GPUs from its sibling `ahead`, after which they would hold `gets` and `keeps`.
  /// It must still come first afterwards. That is the margin of promise 8, and no stop can be undone by the next.
  [[nodiscard]] bool may_take(const Account& behind, Gpus gets, const Account& ahead, Gpus keeps) const;

  /// Standings drift between events, so they are looked at again on a fixed grid.
  [[nodiscard]] Time next_look(Time now) const;

 private:
  [[nodiscard]] Standing standing(const Account& account, Gpus charged) const;

  Duration foresight_;
  Duration grid_;
};

}  // namespace allot::engine
