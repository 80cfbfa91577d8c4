// This folder says what each team may use: its guarantee and limit, its fair share, its budget, and what it lends.
// The Ledger has who uses what now, and who has used what. Borrowing is derived from it, never stored.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/quota/usage.hpp"
#include "engine/state/live_run.hpp"

namespace allot::engine {

/// A run as an account lists it. The order is the contract's "oldest first".
struct Holding {
  bool preemptible = true;
  bool after_replicas = true;  ///< False for a replica in its own team's books, whose guarantee covers it first.
  Time start;
  RunId run{};
  Gpus gpus;
  bool charged = true;
  Phase phase = Phase::running;
  Time minimum_ends;
  Time limit_ends;
  bool cannot_save = false;
  bool leaves_by_itself = false;
  bool is_replica = false;
  bool is_precious = false;  ///< It has a higher tier, or a stop would lose its work.
  bool overtook = false;     ///< Any job of its team.
  int priority = 0;

  friend auto operator<=>(const Holding&, const Holding&) = default;
};

/// The books of one team, or of one user within a team, in one pool. A team's books include its subtree's.
struct Account {
  AccountIndex index{};
  PoolIndex pool{};
  TeamIndex team{};
  std::optional<std::string> user;
  /// The accounts that compete on its behalf, from the top of the tree down. The jobs of the last share one queue.
  std::vector<AccountIndex> path;
  /// The path, and the user's accounts beside it.
  std::vector<AccountIndex> counted_in;
  std::vector<AccountIndex> children;  ///< Those that compete.

  Thousandths share = one;
  Gpus guarantee;
  Gpus limit = no_limit;

  // Runs that stay, and claims:  non_preemptible <= charged <= committed.
  Gpus committed;
  Gpus charged;
  Gpus non_preemptible;
  Gpus unstoppable;  ///< Of those committed: not preemptible, or able to become protected.
  // Runs that have started and not ended:  billed <= held = committed - claims + runs that were told to stop.
  Gpus in_use;
  Gpus billed;

  Usage usage;  ///< Of billed GPUs beyond the guarantee, over the window.

  std::optional<Time> last_finish;  ///< When one of its runs last ended by itself.
  std::vector<Holding> holdings;
  int runs_without_gpus = 0;
  int runs_with_time_limits = 0;

  [[nodiscard]] bool counts_in(AccountIndex account) const;
  [[nodiscard]] Gpus beyond_guarantee(Gpus gpus) const { return std::max(gpus - guarantee, Gpus{}); }
};

class Ledger {
 public:
  Ledger(std::shared_ptr<const Layout> layout, Time now);

  [[nodiscard]] const Account& operator[](AccountIndex account) const { return accounts_[account]; }
  [[nodiscard]] const Table<AccountIndex, Account>& accounts() const { return accounts_; }
  [[nodiscard]] AccountIndex of_team(PoolIndex pool, TeamIndex team) const;
  /// The account that a job belongs to, opened on first use.
  AccountIndex owner(PoolIndex pool, TeamIndex team, const std::string& user);
  /// Those that compete with one that does, and itself.
  [[nodiscard]] const std::vector<AccountIndex>& siblings(const Account& account) const;
  /// Those for which the policy has a limit at some time, parents first.
  [[nodiscard]] const std::vector<AccountIndex>& limited() const { return limited_; }

  /// What is held or claimed by runs that can become protected.
  [[nodiscard]] Gpus protectable(PoolIndex pool) const { return protectable_[pool]; }

  void book(const LiveRun& run, Side side);
  /// The part of `book` that makes history.
  void bill(AccountIndex owner, Gpus gpus);
  void note_finish(AccountIndex owner);
  /// Follows the calendar and slides the window.
  void advance(Time now);

  [[nodiscard]] Time next_change() const { return next_change_; }
  /// From now until then: the instants at which the account's limit may take another value, with that value.
  [[nodiscard]] std::vector<std::pair<Time, Gpus>> coming_limits(const Account& account, Time until) const;
  [[nodiscard]] Gpus lowest_limit(const Account& account, Time until) const;
  [[nodiscard]] Gpus lowest_guarantee(const Account& account, Time until) const;

 private:
  AccountIndex of_user(AccountIndex team, const std::string& user);
  Account& open(PoolIndex pool, TeamIndex team, std::optional<std::string> user);
  void read_calendar(Account& account);
  void update_rate(Account& account) const;
  [[nodiscard]] const Amount& limit_rules(const Account& account) const;

  std::shared_ptr<const Layout> layout_;
  Table<AccountIndex, Account> accounts_;
  std::map<std::pair<AccountIndex, std::string>, AccountIndex> users_;
  Table<PoolIndex, std::vector<AccountIndex>> tops_;
  Table<PoolIndex, Gpus> protectable_;
  std::vector<AccountIndex> limited_;
  std::vector<AccountIndex> competing_;
  Time now_;
  Time next_change_;
};

}  // namespace allot::engine
