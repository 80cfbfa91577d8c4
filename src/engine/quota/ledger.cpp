#include "engine/quota/ledger.hpp"

#include <algorithm>

#include "model/errors.hpp"

namespace allot::engine {
namespace {

void count_in(Account& account, const LiveRun& run, Side side) {
  const Gpus gpus = side * run.gpus;
  if (run.phase != Phase::claimed) account.in_use += gpus;
  if (run.stays()) account.committed += gpus;
  if (run.stays() && run.charged()) account.charged += gpus;
  if (run.stays() && !run.preemptible()) account.non_preemptible += gpus;
  if (run.stays() && run.is_unstoppable()) account.unstoppable += gpus;
  if (run.time_left) account.runs_with_time_limits += static_cast<int>(side);
  if (run.gpus == Gpus{}) account.runs_without_gpus += static_cast<int>(side);
}

}  // namespace

bool Account::counts_in(AccountIndex account) const {
  return std::ranges::find(counted_in, account) != counted_in.end();
}

Ledger::Ledger(std::shared_ptr<const Layout> layout, Time now)
    : layout_{std::move(layout)},
      tops_{layout_->pools().size()},
      protectable_{layout_->pools().size()},
      now_{now},
      next_change_{layout_->policy().next_change(now)} {
  for (const PoolInfo& pool : layout_->pools()) {
    for (const TeamInfo& team : layout_->teams()) {
      Account& account = open(pool.index, team.index, std::nullopt);
      for (const TeamIndex level : team.lineage) account.path.push_back(of_team(pool.index, level));
      account.counted_in = account.path;
      account.share = team.team->share;
      competing_.push_back(account.index);
      const std::size_t depth = account.path.size();
      (depth == 1 ? tops_[pool.index] : accounts_[account.path[depth - 2]].children).push_back(account.index);
    }
  }
}

AccountIndex Ledger::of_team(PoolIndex pool, TeamIndex team) const {
  return static_cast<AccountIndex>((static_cast<std::size_t>(pool) * layout_->teams().size()) +
                                   static_cast<std::size_t>(team));
}

AccountIndex Ledger::owner(PoolIndex pool, TeamIndex team, const std::string& user) {
  const AccountIndex index = of_user(of_team(pool, team), user);
  if (!accounts_[index].path.empty()) return index;

  std::vector<AccountIndex> path = accounts_[of_team(pool, team)].path;
  std::vector<AccountIndex> counted_in = path;
  for (const AccountIndex level : path) {
    const bool bounds_users = !(*layout_)[accounts_[level].team].team->per_user.limit.empty();
    if (bounds_users || level == path.back()) counted_in.push_back(of_user(level, user));
  }
  if ((*layout_)[team].users_share) {
    accounts_[path.back()].children.push_back(index);
    path.push_back(index);
    competing_.push_back(index);
  }
  accounts_[index].path = std::move(path);
  accounts_[index].counted_in = std::move(counted_in);
  return index;
}

const std::vector<AccountIndex>& Ledger::siblings(const Account& account) const {
  const std::size_t depth = account.path.size();
  return depth == 1 ? tops_[account.pool] : accounts_[account.path[depth - 2]].children;
}

AccountIndex Ledger::of_user(AccountIndex team, const std::string& user) {
  const auto [found, is_new] = users_.try_emplace({team, user}, accounts_.next());
  if (is_new) open(accounts_[team].pool, accounts_[team].team, user);
  return found->second;
}

Account& Ledger::open(PoolIndex pool, TeamIndex team, std::optional<std::string> user) {
  Account& account = accounts_[accounts_.add({.index = accounts_.next(),
                                              .pool = pool,
                                              .team = team,
                                              .user = std::move(user),
                                              .usage = Usage{layout_->policy().window}})];
  read_calendar(account);
  if (!limit_rules(account).empty()) limited_.push_back(account.index);
  return account;
}

void Ledger::book(const LiveRun& run, Side side) {
  const Gpus gpus = side * run.gpus;
  Holding holding{.preemptible = run.preemptible(),
                  .start = run.record.start,
                  .run = run.id(),
                  .gpus = run.gpus,
                  .charged = run.charged(),
                  .phase = run.phase,
                  .minimum_ends = run.minimum_ends(),
                  .limit_ends = run.time_limit_ends(),
                  .cannot_save = cannot_save(*run.job),
                  .leaves_by_itself = run.leaves_by_itself(),
                  .is_replica = run.is_replica(),
                  .is_precious = run.charged() && (run.tier > Tier::normal || run.may_lose_work()),
                  .overtook = !run.record.debts.held_by_user.empty(),
                  .priority = run.job->request.priority};
  for (const AccountIndex index : accounts_[run.owner].counted_in) {
    Account& account = accounts_[index];
    count_in(account, run, side);
    holding.after_replicas = !run.is_replica() || account.team != run.team;
    const auto place = std::ranges::lower_bound(account.holdings, holding);
    if (side == Side::in) {
      account.holdings.insert(place, holding);
    } else {
      ensure(place != account.holdings.end() && *place == holding, "a run leaves the books as it entered them");
      account.holdings.erase(place);
    }
  }
  if (run.stays() && run.preemptible() && run.may_become_protected()) protectable_[accounts_[run.owner].pool] += gpus;
  if (run.phase != Phase::claimed && run.charged()) bill(run.owner, gpus);
}

void Ledger::bill(AccountIndex owner, Gpus gpus) {
  for (const AccountIndex index : accounts_[owner].path) {
    accounts_[index].billed += gpus;
    update_rate(accounts_[index]);
  }
}

void Ledger::note_finish(AccountIndex owner) {
  for (const AccountIndex index : accounts_[owner].path) accounts_[index].last_finish = now_;
}

void Ledger::advance(Time now) {
  while (next_change_ <= now) {
    now_ = next_change_;
    next_change_ = layout_->policy().next_change(now_);
    for (Account& account : accounts_) read_calendar(account);
    for (const AccountIndex index : competing_) update_rate(accounts_[index]);
  }
  now_ = now;
  for (const AccountIndex index : competing_) accounts_[index].usage.slide(now);
}

void Ledger::read_calendar(Account& account) {
  const Policy& policy = layout_->policy();
  const PoolSize& pool = (*layout_)[account.pool].size;
  account.limit = policy.amount(limit_rules(account), pool, now_).value_or(no_limit);
  if (!account.user) account.guarantee = policy.guarantee(*(*layout_)[account.team].team, pool, now_);
}

void Ledger::update_rate(Account& account) const {
  account.usage.set_rate(now_, account.beyond_guarantee(account.billed));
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
  Gpus lowest = account.guarantee;
  if (next_change_ >= until) return lowest;
  const Policy& policy = layout_->policy();
  const Team& team = *(*layout_)[account.team].team;
  for (const Time time : policy.samples(team.guarantee, now_, until)) {
    lowest = std::min(lowest, policy.guarantee(team, (*layout_)[account.pool].size, time));
  }
  return lowest;
}

}  // namespace allot::engine
