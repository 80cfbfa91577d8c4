#include "engine/quota/ledger.hpp"

#include <algorithm>

#include "model/errors.hpp"

namespace allot::engine {
namespace {

template <typename Value>
void tally_in_order(std::vector<std::pair<Value, int>>& counts, Value value, Side side) {
  auto place = std::ranges::lower_bound(counts, value, {}, &std::pair<Value, int>::first);
  if (place == counts.end() || place->first != value) place = counts.emplace(place, value, 0);
  place->second += static_cast<int>(side);
  if (place->second == 0) counts.erase(place);
}

void count_in(Account& account, const LiveRun& run, Side side) {
  const Gpus gpus = sign(side) * run.gpus;
  const Gpus weight = sign(side) * run.weight;
  if (run.phase != Phase::claimed) account.in_use += gpus;
  if (!run.stays()) return;
  account.committed += gpus;
  if (run.is_unstoppable()) account.unstoppable += gpus;
  if (run.is_unstoppable()) (run.preemptible() ? account.protectable : account.non_preemptible) += weight;
  if (!run.charged()) return;
  account.charged += gpus;
  account.weight += weight;
  if (run.phase != Phase::running || !run.preemptible()) return;
  tally_in_order(account.weights, run.weight, side);
  tally_in_order(account.priorities, run.priority(), side);
}

Time last_multiple(Duration grid, Time time) { return time - (((time.time_since_epoch() % grid) + grid) % grid); }

}  // namespace

bool Account::counts_in(AccountIndex account) const {
  return std::ranges::find(counted_in, account) != counted_in.end();
}

Ledger::Ledger(std::shared_ptr<const Layout> layout, Duration grid, Time now)
    : layout_{std::move(layout)},
      user_names_{layout_->teams().size()},
      user_accounts_{layout_->pools().size() * layout_->teams().size()},
      tops_{layout_->pools().size()},
      top_sharers_{layout_->pools().size()},
      protectable_{layout_->pools().size()},
      grid_{grid},
      now_{now},
      tick_{last_multiple(grid, now)} {
  for (const PoolInfo& pool : layout_->pools()) {
    in_service_.add(no_limit);
    for (const TeamInfo& team : layout_->teams()) {
      Account& account = add_account(pool.index, team.index, std::nullopt);
      for (const TeamIndex level : team.lineage) account.path.push_back(of_team(pool.index, level));
      account.counted_in = account.path;
      competing_.push_back(account.index);
      (account.parent() ? accounts_[*account.parent()].children : tops_[pool.index]).push_back(account.index);
    }
  }
  read_calendar();
}

AccountIndex Ledger::of_team(PoolIndex pool, TeamIndex team) const {
  return static_cast<AccountIndex>((static_cast<std::size_t>(pool) * layout_->teams().size()) +
                                   static_cast<std::size_t>(team));
}

UserIndex Ledger::user(TeamIndex team, const std::string& name) {
  const auto [found, is_new] = user_names_[team]->try_emplace(name, users_.next());
  if (is_new) users_.add({team, name, Table<PoolIndex, std::optional<AccountIndex>>{layout_->pools().size()}});
  return found->second;
}

AccountIndex Ledger::open(PoolIndex pool, UserIndex user) {
  auto& [team, name, known] = users_[user];
  if (known[pool]) return *known[pool];
  const AccountIndex index = known[pool].emplace(of_user(of_team(pool, team), name));

  AccountPath path = accounts_[of_team(pool, team)].path;
  AccountPath counted_in = path;
  for (const AccountIndex level : path) {
    const bool bounds_users = !(*layout_)[accounts_[level].team].team->per_user.limit.empty();
    if (bounds_users || level == path.back()) counted_in.push_back(of_user(level, name));
  }
  if ((*layout_)[team].users_share) {
    accounts_[path.back()].children.push_back(index);
    path.push_back(index);
    competing_.push_back(index);
  }
  accounts_[index].leaf = path.back();
  accounts_[index].path = std::move(path);
  accounts_[index].counted_in = std::move(counted_in);
  return index;
}

AccountIndex Ledger::of_user(AccountIndex team, const std::string& user) {
  const auto [found, is_new] = user_accounts_[team]->try_emplace(user, accounts_.next());
  if (is_new) read_calendar(add_account(accounts_[team].pool, accounts_[team].team, user));
  return found->second;
}

Account& Ledger::add_account(PoolIndex pool, TeamIndex team, std::optional<std::string> user) {
  Account& account = accounts_[accounts_.add({.index = accounts_.next(),
                                              .pool = pool,
                                              .team = team,
                                              .leaf = accounts_.next(),
                                              .user = std::move(user),
                                              .usage = Usage{layout_->policy().window}})];
  account.usage.slide(tick_);
  return account;
}

void Ledger::book(const LiveRun& run, Side side) {
  Holding holding{.start = run.record.start,
                  .run = run.id(),
                  .gpus = run.gpus,
                  .minimum_ends = run.minimum_ends(),
                  .slot = run.slot,
                  .priority = run.priority(),
                  .preemptible = run.preemptible(),
                  .charged = run.charged(),
                  .phase = run.phase};
  const AccountPath& path = accounts_[run.owner].path;
  for (const AccountIndex index : path) count_as_sharer(accounts_[index], Side::out);
  for (const AccountIndex index : accounts_[run.owner].counted_in) {
    Account& account = accounts_[index];
    count_in(account, run, side);
    check_limit(account);
    // Nothing asks for the runs of a user who neither shares nor has a limit.
    if (account.user && index != path.back() && limit_rules(account).empty()) continue;
    holding.after_replicas = !run.is_replica() || account.team != run.team;
    const auto place = std::ranges::lower_bound(account.holdings, holding.order(), {}, &Holding::order);
    if (side == Side::in) {
      account.holdings.insert(place, holding);
    } else {
      ensure(place != account.holdings.end() && place->run == run.id(), "a run leaves the books as it entered them");
      account.holdings.erase(place);
    }
  }
  for (const AccountIndex index : path) count_as_sharer(accounts_[index], Side::in);
  if (run.stays() && run.preemptible() && run.may_become_protected())
    protectable_[accounts_[run.owner].pool] += sign(side) * run.gpus;
  if (run.phase != Phase::claimed && run.charged()) bill(run.owner, sign(side) * run.gpus, sign(side) * run.weight);
}

void Ledger::bill(AccountIndex owner, Gpus gpus, Gpus weight) {
  billed_ += weight;
  for (const AccountIndex index : accounts_[owner].path) {
    Account& account = accounts_[index];
    account.billed += gpus;
    account.billed_weight += weight;
    account.last_billed = now_;
    update_rate(account);
  }
}

void Ledger::note_finish(AccountIndex owner) {
  for (const AccountIndex index : accounts_[owner].path) accounts_[index].last_finish = now_;
}

void Ledger::advance(Time now) {
  while (next_change_ <= now) {
    // While nothing is billed, the calendar leaves no trace.
    now_ = billed_ == Gpus{} ? now : next_change_;
    read_calendar();
  }
  now_ = now;
  if (now < next_tick()) return;
  tick_ = last_multiple(grid_, now);
  for (const AccountIndex index : competing_) {
    Account& account = accounts_[index];
    const GpuTime before = account.usage.total();
    const bool was_steady = account.is_steady();
    account.usage.slide(tick_);
    if (account.usage.total() != before || account.is_steady() != was_steady) changed_.push_back(index);
  }
}

void Ledger::set_in_service(PoolIndex pool, Gpus gpus) {
  if (std::exchange(in_service_[pool], gpus) != gpus) shrink_guarantees(pool);
}

void Ledger::set_layout(std::shared_ptr<const Layout> layout) {
  layout_ = std::move(layout);
  read_calendar();
}

void Ledger::read_calendar() {
  const Policy& policy = layout_->policy();
  next_change_ = policy.next_change(now_);
  const std::vector<AccountIndex> were_limited = std::exchange(limited_, {});
  for (const AccountIndex index : competing_) count_as_sharer(accounts_[index], Side::out);
  const auto read = [this](AccountIndex index) {
    const Gpus limit = accounts_[index].limit;
    read_calendar(accounts_[index]);
    limit_changes_ += accounts_[index].limit == limit ? 0 : 1;
  };
  for (const PoolInfo& pool : layout_->pools()) {
    for (const TeamInfo& team : layout_->teams()) read(of_team(pool.index, team.index));
  }
  // The calendar says nothing of the other users, who may be very many.
  for (const AccountIndex index : were_limited) {
    if (accounts_[index].user) read(index);
  }
  for (const auto& [reservation, team, pool, gpus] : layout_->reserved()) {
    next_change_ = std::min(next_change_, reservation->when.next_change(now_, policy.zone));
    if (!reservation->when.contains(now_, policy.zone)) continue;
    for (const AccountIndex index : accounts_[of_team(pool, team)].path) {
      accounts_[index].reserved += gpus;
      accounts_[index].share_floor += gpus;
    }
  }
  for (const PoolInfo& pool : layout_->pools()) shrink_guarantees(pool.index);
  for (const AccountIndex index : competing_) {
    count_as_sharer(accounts_[index], Side::in);
    update_rate(accounts_[index]);
  }
  changed_ = competing_;
}

void Ledger::read_calendar(Account& account) {
  const Policy& policy = layout_->policy();
  const PoolInfo& pool = (*layout_)[account.pool];
  if (!limit_rules(account).empty()) limited_.push_back(account.index);
  account.limit = policy.amount(limit_rules(account), pool.size, now_).value_or(no_limit);
  check_limit(account);
  if (account.user) return;
  const Team& team = *(*layout_)[account.team].team;
  account.share = team.share;
  account.reserved = {};
  account.share_floor =
      pool.has_gpus() || layout_->nodes().size() == 0 ? policy.guarantee(team, pool.size, now_) : Gpus{};
}

/// To the nearest whole GPU, or one that fails among thousands would cost every team of one node its guarantee.
void Ledger::shrink_guarantees(PoolIndex pool) {
  const auto written = [](const Account& account) { return (account.share_floor - account.reserved).count(); };
  std::int64_t all = 0;
  for (const AccountIndex top : tops_[pool]) all += written(accounts_[top]);
  const std::int64_t there = std::max<std::int64_t>(in_service_[pool].count(), 0);
  for (const TeamInfo& team : layout_->teams()) {
    Account& account = accounts_[of_team(pool, team.index)];
    const Gpus shrunk{all == 0 || there >= all ? written(account) : ((written(account) * there) + (all / 2)) / all};
    if (account.guarantee != shrunk + account.reserved) changed_.push_back(account.index);
    account.guarantee = shrunk + account.reserved;
  }
}

void Ledger::count_as_sharer(const Account& account, Side side) {
  if (account.weight <= account.share_floor) return;
  Sharers& sharers = account.parent() ? accounts_[*account.parent()].sharers : top_sharers_[account.pool];
  sharers.weight += sign(side) * account.beyond_share_floor(account.weight);
  sharers.shares += sign(side) * account.share;
}

void Ledger::check_limit(const Account& account) {
  if (account.committed > account.limit) {
    over_limit_.insert(account.index);
  } else if (!over_limit_.empty()) {
    over_limit_.erase(account.index);
  }
}

void Ledger::update_rate(Account& account) const {
  account.usage.set_rate(now_, account.beyond_share_floor(account.billed_weight));
}

const Amount& Ledger::limit_rules(const Account& account) const {
  const Team& team = *(*layout_)[account.team].team;
  return account.user ? team.per_user.limit : team.limit;
}

std::vector<std::pair<Time, Gpus>> Ledger::coming_limits(const Account& account, Time until) const {
  std::vector<std::pair<Time, Gpus>> limits;
  if (next_change_ > until) return limits;
  const Policy& policy = layout_->policy();
  const Amount& rules = limit_rules(account);
  for (const Time time : policy.samples(rules, now_, std::min(until + Duration{1}, never))) {
    if (time > now_)
      limits.emplace_back(time, policy.amount(rules, (*layout_)[account.pool].size, time).value_or(no_limit));
  }
  return limits;
}

Gpus Ledger::lowest_limit(const Account& account, Time until) const {
  Gpus lowest = account.limit;
  for (const auto& [time, limit] : coming_limits(account, until)) lowest = std::min(lowest, limit);
  return lowest;
}

Gpus Ledger::lowest_guarantee(const Account& account, Time until) const {
  if (next_change_ >= until) return account.guarantee;
  const Policy& policy = layout_->policy();
  const Team& team = *(*layout_)[account.team].team;
  Gpus lowest = account.guarantee - account.reserved;
  for (const Time time : policy.samples(team.guarantee, now_, until)) {
    lowest = std::min(lowest, policy.guarantee(team, (*layout_)[account.pool].size, time));
  }
  for (const ReservedGpus& reserved : layout_->reserved()) {
    const Window& when = reserved.reservation->when;
    const bool is_its_own = reserved.team == account.team && reserved.pool == account.pool;
    if (is_its_own && when.contains(now_, policy.zone) && when.next_change(now_, policy.zone) >= until)
      lowest += reserved.gpus;
  }
  return lowest;
}

}  // namespace allot::engine
