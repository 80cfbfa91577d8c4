#include "engine/shares.hpp"

#include <algorithm>
#include <limits>

namespace allot::engine {
namespace {

using namespace std::chrono_literals;

/// Each length is meant for a window of a day or more, and shrinks with a shorter one.
Duration scaled(Duration length, Duration window) {
  const Duration day = 24h;
  return std::max<Duration>(
      std::chrono::floor<std::chrono::seconds>(length * std::min(window, day).count() / day.count()), 1s);
}

Standing per_share(GpuTime time, const Account& account) {
  if (account.share == 0) return (std::numeric_limits<Standing>::max() / 2) + time.count();
  return time.count() * one / account.share;
}

}  // namespace

// A hold is begun only with a wide lead, and kept with the usual one. Otherwise the drift of standings would undo
// most holds before their time, and their GPUs would have been idle for nothing.
Shares::Shares(Duration window)
    : foresight_{scaled(15min, window)},
      stop_margin_{scaled(3h, window)},
      hold_margin_{scaled(4h, window)},
      grid_{scaled(5min, window)} {}

GpuTime Shares::coming(const Account& account, Gpus charged) const {
  return account.beyond_guarantee(charged) * foresight_;
}

Standing Shares::standing(const Account& account) const {
  return per_share(account.usage.total() + coming(account, account.charged), account);
}

bool Shares::may_take(const Account& behind, const Account& ahead, const Trade& trade) const {
  const GpuTime rise =
      coming(behind, behind.charged + trade.gained) + (trade.begins_hold ? trade.gained * hold_margin_ : GpuTime{});
  const GpuTime fall = coming(ahead, ahead.charged - trade.lost) - (trade.lost * stop_margin_);
  const auto stays_behind = [&](const Usage Account::* usage) {
    return per_share((behind.*usage).total() + rise, behind) < per_share((ahead.*usage).total() + fall, ahead);
  };
  if (!stays_behind(&Account::usage)) return false;
  if (per_share(behind.usage.total(), behind) >= per_share(ahead.usage.total(), ahead)) return false;

  // To hold more than its share by stopping runs, a team must be behind over two windows as well. Otherwise each
  // catching up would be repaid a window later, when what it made up for slides out, and so on for ever.
  const auto pace = [this](const Account& account) { return per_share(coming(account, account.charged), account); };
  return pace(behind) < pace(ahead) || stays_behind(&Account::long_usage);
}

Time Shares::next_look(Time now) const { return Time{(now.time_since_epoch() / grid_ + 1) * grid_}; }

}  // namespace allot::engine
