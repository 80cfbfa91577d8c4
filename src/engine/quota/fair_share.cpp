#include "engine/quota/fair_share.hpp"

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

double inverse(Duration length) { return 1 / static_cast<double>(length.count()); }

FairShareUsage per_share(GpuTime time, const Account& account) {
  if (account.share == 0) return (std::numeric_limits<FairShareUsage>::max() / 2) + time.count();
  return account.share == one ? time.count() : time.count() * one / account.share;
}

}  // namespace

Shares::Shares(Duration window)
    : look_ahead_{scaled(15min, window)},
      commitment_{std::min<Duration>(24h, window / 7)},
      settling_margin_{scaled(1h, window)},
      stop_margin_{scaled(5h, window)},
      earmark_margin_{scaled(2h, window)},
      grid_{scaled(5min, window)},
      per_{inverse(look_ahead_), inverse(stop_margin_), inverse(stop_margin_ + look_ahead_),
           inverse(settling_margin_ + look_ahead_)} {}

GpuTime Shares::coming(const Account& account, Gpus weight) const {
  return account.beyond_share_floor(weight) * look_ahead_;
}

FairShareUsage Shares::fair_share_usage(const Account& account) const {
  const Gpus protectable = std::min(account.protectable, account.beyond_share_floor(account.weight));
  return per_share(account.usage.total() + coming(account, account.weight) + (protectable * commitment_), account);
}

// The margins are so many hours' use of the GPUs at stake. An earmark needs a wider one to begin than to go on, or the
// drift of usage would undo most earmarks before their time, and their GPUs would have been idle for nothing.
// It is only a little wider, since a team of large jobs always needs an earmark, and would lag by that much in every
// window.
//
// Teams whose jobs just go on have to settle, and a sliding window works against that: each catching up would be
// repaid a window later, when what it made up for slides out, and so on for ever. So between such teams a trade
// towards the ratio of their shares is easy, and one away from it has to be due over every longer window, up to two.
bool Shares::may_take(const Ledger& ledger, const Account& behind, const Account& ahead, const Trade& trade) const {
  if (per_share(behind.usage.total(), behind) >= per_share(ahead.usage.total(), ahead)) return false;
  if (trade.commits && fair_share_usage(behind) >= fair_share_usage(ahead)) return false;
  const GpuTime gets = coming(behind, behind.weight + trade.gained);
  const GpuTime keeps = coming(ahead, ahead.weight - trade.lost);
  if (trade.stops_nothing) {
    return per_share(behind.usage.total() + gets, behind) < per_share(ahead.usage.total() + keeps, ahead);
  }
  const bool are_steady = behind.is_steady() && ahead.is_steady();
  const bool levels = keeps > GpuTime{} && per_share(gets, behind) <= per_share(keeps, ahead);
  const GpuTime fall = trade.to_scatter + (trade.lost * (are_steady && levels ? settling_margin_ : stop_margin_));
  const auto stays_behind = [&](GpuTime used_behind, GpuTime used_ahead, bool wide) {
    const GpuTime rise = trade.to_gather + (wide ? trade.gained * earmark_margin_ : GpuTime{});
    return per_share(used_behind + gets + rise, behind) < per_share(used_ahead + keeps - fall, ahead);
  };
  if (!stays_behind(behind.usage.total(), ahead.usage.total(), trade.begins_earmark)) return false;
  if (!are_steady || levels || lie_either_side_of_fair(ledger, behind, ahead)) return true;

  const auto is_due = [&](Duration longer) {
    return stays_behind(behind.usage.total_with(longer), ahead.usage.total_with(longer), /*wide=*/true);
  };
  return std::ranges::all_of(behind.usage.corners(), is_due) && std::ranges::all_of(ahead.usage.corners(), is_due);
}

Shares::Bid Shares::bid(const Account& behind, Gpus gained) const {
  const GpuTime used = behind.usage.total();
  const GpuTime gets = coming(behind, behind.weight + gained);
  return {per_share(used, behind), per_share(used + gets, behind),
          per_share(used + gets + (gained * earmark_margin_), behind),
          behind.is_steady() ? per_share(gets, behind) : Bid::none};
}

FairShareUsage Shares::offer(const Account& ahead) const {
  const Gpus lost = ahead.lightest_run();
  const GpuTime keeps = coming(ahead, ahead.weight - lost);
  const Duration margin = ahead.is_steady() && keeps > GpuTime{} ? settling_margin_ : stop_margin_;
  return per_share(ahead.usage.total() + keeps - (lost * margin), ahead);
}

/// Less than nothing, if it would not even lose a run without weight. Since this decides nothing, it may use floating
/// point, which is faster, and errs on the high side.
Shares::Allowance Shares::most_to_lose(const Account& ahead, const Bid& bid) const {
  if (ahead.share == 0) return {};
  const double share = ahead.share == one ? 1 : static_cast<double>(ahead.share) / one;
  const auto used = static_cast<double>(ahead.usage.total().count());
  if (static_cast<double>(bid.used) * share > used) return {Gpus{-1}, Gpus{-1}};
  const auto rate = static_cast<double>(coming(ahead, ahead.weight).count());
  const double levelling =
      ahead.is_steady() ? (rate - (static_cast<double>(bid.steady_rate) * share)) * per_.look_ahead : -1;
  const auto against = [&](FairShareUsage after) {
    const double lead = used - (static_cast<double>(after) * share);
    if (lead + rate < 0) return Gpus{-1};
    double most = std::max((lead + rate) * per_.stop_and_look, lead * per_.stop);
    if (levelling > most) most = std::max(most, std::min(levelling, (lead + rate) * per_.settling_and_look));
    return Gpus::of_hundredths(static_cast<std::int64_t>((most * Gpus::parts) + 0.001));
  };
  return {against(bid.after), against(bid.after_waiting)};
}

bool Shares::is_far_ahead(const Ledger& ledger, const Account& account, Thousandths lead) const {
  const FairShareUsage own = fair_share_usage(account);
  GpuTime of_all{};
  GpuTime of_those_behind{};
  for (const AccountIndex sibling : ledger.siblings(account)) {
    const Account& other = ledger[sibling];
    of_all += other.usage.total();
    if (fair_share_usage(other) < own - (own / one * lead)) of_those_behind += other.usage.total();
  }
  return 2 * of_those_behind > of_all;
}

bool Shares::has_had_less_than(Thousandths part, const Ledger& ledger, const Account& account) {
  GpuTime used{};
  Thousandths shares = 0;
  for (const AccountIndex sibling : ledger.siblings(account)) {
    const Account& other = ledger[sibling];
    if (other.usage.total() == GpuTime{} && &other != &account) continue;
    used += other.usage.total();
    shares += other.share;
  }
  return shares > account.share &&
         per_share(account.usage.total(), account) < used.count() / std::max<Thousandths>(shares, 1) * part;
}

/// As teams do whose jobs cannot divide the pool at their shares, and so have to take turns.
bool Shares::lie_either_side_of_fair(const Ledger& ledger, const Account& below, const Account& above) const {
  const Sharers& sharers = ledger.sharers_beside(below);
  const GpuTime in_use = sharers.weight * look_ahead_;
  const Thousandths shares = sharers.shares + (below.weight <= below.share_floor ? below.share : 0);
  const FairShareUsage fair = in_use.count() * one / std::max<Thousandths>(shares, 1);
  return per_share(coming(below, below.weight), below) < fair && fair < per_share(coming(above, above.weight), above);
}

}  // namespace allot::engine
