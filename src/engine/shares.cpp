#include "engine/shares.hpp"

#include <algorithm>
#include <limits>

namespace allot::engine {
namespace {

using namespace std::chrono_literals;

/// Five minutes, for the default window of a week.
constexpr int looks_per_window = 2016;

Standing per_share(GpuTime time, const Account& account) {
  if (account.share == 0) return Standing{(std::numeric_limits<std::int64_t>::max() / 2) + time.count()};
  return Standing{time.count() * one / account.share};
}

}  // namespace

Shares::Shares(Duration window)
    : foresight_{std::min<Duration>(1h, window / 8)},
      grid_{std::clamp<Duration>(std::chrono::floor<std::chrono::seconds>(window / looks_per_window), 1s, 5min)} {}

Standing Shares::standing(const Account& account, Gpus charged) const {
  return per_share(account.usage.total() + account.beyond_guarantee(charged) * foresight_, account);
}

bool Shares::may_take(const Account& behind, Gpus gets, const Account& ahead, Gpus keeps) const {
  if (per_share(behind.usage.total(), behind) >= per_share(ahead.usage.total(), ahead)) return false;
  if (standing(behind, gets) >= standing(ahead, keeps)) return false;

  // To hold more than its share by stopping runs, a team must be behind over two windows as well. Otherwise each
  // catching up would be repaid a window later, when what it made up for slides out, and so on for ever.
  const auto pace = [&](const Account& account) {
    return per_share(account.beyond_guarantee(account.charged) * foresight_, account);
  };
  const auto long_standing = [&](const Account& account, Gpus charged) {
    return per_share(account.long_usage.total() + account.beyond_guarantee(charged) * foresight_, account);
  };
  return pace(behind) < pace(ahead) || long_standing(behind, gets) < long_standing(ahead, keeps);
}

Time Shares::next_look(Time now) const { return Time{(now.time_since_epoch() / grid_ + 1) * grid_}; }

}  // namespace allot::engine
