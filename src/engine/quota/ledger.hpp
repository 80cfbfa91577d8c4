// This folder says what each team may use: its guarantee and limit, its fair share, its budget, and what it lends.
// The Ledger has who uses what now, and who has used what. Borrowing is derived from it, never stored.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/quota/usage.hpp"
#include "engine/state/copy_on_use.hpp"
#include "engine/state/live_run.hpp"

namespace allot::engine {

/// A run as an account lists it.
struct Holding {
  Time start;
  RunId run{};
  Gpus gpus;
  Time minimum_ends;
  RunSlot slot{};
  int priority = 0;
  bool preemptible = true;
  bool after_replicas = true;  ///< False for a replica in its own team's books, whose guarantee covers it first.
  bool charged = true;
  Phase phase = Phase::running;

  /// By a rule for charged runs.
  [[nodiscard]] bool can_be_preempted() const { return phase == Phase::running && preemptible && charged; }
  /// The contract's "oldest first".
  [[nodiscard]] auto order() const { return std::tuple{preemptible, after_replicas, start, run}; }
};

/// The siblings that are beyond their share floors, added up.
struct Sharers {
  Gpus weight;  ///< Beyond those.
  Thousandths shares = 0;
};

/// The books of one team, or of one user within a team, in one pool. A team's books include its subtree's.
struct Account {
  AccountIndex index{};
  PoolIndex pool{};
  TeamIndex team{};
  AccountIndex leaf{};  ///< The last of the path.
  Gpus limit = no_limit;
  Gpus committed;  ///< Runs that stay, and claims.

  /// The accounts that compete on its behalf, from the top of the tree down. The jobs of the last share one queue.
  AccountPath path;
  /// The path, and the user's accounts beside it.
  AccountPath counted_in;
  std::optional<std::string> user;
  std::vector<AccountIndex> children;  ///< Those that compete.

  Thousandths share = one;
  Gpus guarantee;    ///< As it is in force: shrunk with the pool, and with what is reserved.
  Gpus reserved;     ///< By the open reservations of its subtree.
  Gpus share_floor;  ///< Where fair share begins. It does not shrink, since no history is kept of outages.

  // Of those committed.
  Gpus charged;
  Gpus unstoppable;  ///< Not preemptible, or able to become protected.
  // The same by weight (see LiveRun):  charged <= weight.
  Gpus weight;
  Gpus non_preemptible;
  Gpus protectable;
  // Runs that have started and not ended:  billed <= in_use = committed - claims + runs that were told to stop.
  Gpus in_use;
  Gpus billed;
  Gpus billed_weight;

  Sharers sharers;  ///< Among its children.
  Usage usage;      ///< Of the billed weight beyond the share floor, over the window.

  std::optional<Time> last_finish;  ///< When one of its runs last ended by itself.
  Time last_billed;                 ///< When a charged run last began or ended.
  std::vector<Holding> holdings;
  // Of its charged runs that could be preempted, in order and with their numbers.
  std::vector<std::pair<Gpus, int>> weights;
  std::vector<std::pair<int, int>> priorities;

  [[nodiscard]] bool counts_in(AccountIndex account) const;
  [[nodiscard]] Gpus beyond_guarantee(Gpus gpus) const { return std::max(gpus - guarantee, Gpus{}); }
  [[nodiscard]] Gpus beyond_share_floor(Gpus gpus) const { return std::max(gpus - share_floor, Gpus{}); }
  /// Whether its jobs just go on: none has finished in the window.
  [[nodiscard]] bool is_steady() const { return last_finish < usage.begins(); }
  [[nodiscard]] Gpus lightest_run() const { return weights.empty() ? Gpus{} : weights.front().first; }
  [[nodiscard]] int lowest_priority() const { return priorities.empty() ? 0 : priorities.front().first; }
  /// Its parent's, for an account that competes and has one.
  [[nodiscard]] std::optional<AccountIndex> parent() const {
    return path.size() > 1 ? std::optional{path[path.size() - 2]} : std::nullopt;
  }
};

class Ledger {
 public:
  /// Usage is brought up to date at each multiple of `grid`.
  Ledger(std::shared_ptr<const Layout> layout, Duration grid, Time now);

  [[nodiscard]] const Account& operator[](AccountIndex account) const { return accounts_[account]; }
  [[nodiscard]] AccountIndex of_team(PoolIndex pool, TeamIndex team) const;
  /// The same for the same user of the same team.
  UserIndex user(TeamIndex team, const std::string& name);
  /// The account that a user's jobs belong to in a pool.
  AccountIndex open(PoolIndex pool, UserIndex user);
  /// Once it is open.
  [[nodiscard]] AccountIndex owner(PoolIndex pool, UserIndex user) const { return users_[user].accounts[pool].value(); }
  /// Those that compete under a parent, or at the top of the tree.
  [[nodiscard]] const std::vector<AccountIndex>& children(PoolIndex pool, std::optional<AccountIndex> parent) const {
    return parent ? accounts_[*parent].children : tops_[pool];
  }
  /// Those that compete with one that does, and itself.
  [[nodiscard]] const std::vector<AccountIndex>& siblings(const Account& account) const {
    return children(account.pool, account.parent());
  }
  [[nodiscard]] const Sharers& sharers_beside(const Account& account) const {
    return account.parent() ? accounts_[*account.parent()].sharers : top_sharers_[account.pool];
  }
  /// Those for which the policy has a limit at some time, parents first.
  [[nodiscard]] const std::vector<AccountIndex>& limited() const { return limited_; }
  /// How often the calendar or another layout has changed an account's limit.
  [[nodiscard]] std::uint64_t limit_changes() const { return limit_changes_; }
  /// Those whose runs are above it, parents first.
  [[nodiscard]] const std::set<AccountIndex>& over_limit() const { return over_limit_; }

  /// What is held or claimed by runs that can become protected.
  [[nodiscard]] Gpus protectable(PoolIndex pool) const { return protectable_[pool]; }

  void book(const LiveRun& run, Side side);
  /// The part of `book` that makes history.
  void bill(AccountIndex owner, Gpus gpus, Gpus weight);
  void note_finish(AccountIndex owner);
  /// Follows the calendar and slides the window.
  void advance(Time now);
  /// While that is less than a pool's guarantees, they all shrink in proportion.
  void set_in_service(PoolIndex pool, Gpus gpus);
  /// One that has the same teams and pools, and limits the users of the same teams. Its amounts count from now on.
  void set_layout(std::shared_ptr<const Layout> layout);
  /// The competing accounts that the calendar, the window or the pool's size has changed since the last call.
  std::vector<AccountIndex> take_changed() { return std::exchange(changed_, {}); }

  [[nodiscard]] Time last_tick() const { return tick_; }
  [[nodiscard]] Time next_tick() const { return tick_ + grid_; }
  [[nodiscard]] Time next_change() const { return next_change_; }
  /// From now until then: the instants at which the account's limit may take another value, with that value.
  [[nodiscard]] std::vector<std::pair<Time, Gpus>> coming_limits(const Account& account, Time until) const;
  [[nodiscard]] Gpus lowest_limit(const Account& account, Time until) const;
  [[nodiscard]] Gpus lowest_guarantee(const Account& account, Time until) const;

 private:
  template <typename Index>
  using ByUser = CopyOnUse<std::map<std::string, Index>>;

  struct User {
    TeamIndex team{};
    std::string name;
    Table<PoolIndex, std::optional<AccountIndex>> accounts;
  };

  AccountIndex of_user(AccountIndex team, const std::string& user);
  Account& add_account(PoolIndex pool, TeamIndex team, std::optional<std::string> user);
  void read_calendar();
  void read_calendar(Account& account);
  void shrink_guarantees(PoolIndex pool);
  void count_as_sharer(const Account& account, Side side);
  void check_limit(const Account& account);
  void update_rate(Account& account) const;
  [[nodiscard]] const Amount& limit_rules(const Account& account) const;

  std::shared_ptr<const Layout> layout_;
  PagedTable<AccountIndex, Account> accounts_;  ///< The teams' come first.
  PagedTable<UserIndex, User> users_;
  Table<TeamIndex, ByUser<UserIndex>> user_names_;
  Table<AccountIndex, ByUser<AccountIndex>> user_accounts_;  ///< Within each team's.
  Table<PoolIndex, std::vector<AccountIndex>> tops_;
  Table<PoolIndex, Sharers> top_sharers_;
  Table<PoolIndex, Gpus> protectable_;
  Table<PoolIndex, Gpus> in_service_;
  std::vector<AccountIndex> limited_;
  std::set<AccountIndex> over_limit_;
  std::vector<AccountIndex> competing_;
  std::vector<AccountIndex> changed_;
  std::uint64_t limit_changes_ = 0;
  Gpus billed_;  ///< By weight, in all.
  Duration grid_;
  Time now_;
  Time tick_;
  Time next_change_;
};

}  // namespace allot::engine
