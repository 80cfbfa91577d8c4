// What each team that has a budget has spent of it, across pools.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/state/live_run.hpp"
#include "model/status.hpp"

namespace allot::engine {

class Budgets {
 public:
  /// Milliseconds of a hundredth of a GPU, times its model's weight in thousandths.
  __extension__ using Units = __int128;

  struct Purse {
    TeamIndex team{};
    const Budget* budget = nullptr;
    Span period;
    GpuTime amount{};
    bool counting = true;  ///< Not before a grant begins.
    Units spent = 0;       ///< Up to `as_of`.
    Time as_of;
    std::int64_t rate = 0;
    Time changes = never;  ///< When it runs out, or its period ends.
  };

  Budgets(std::shared_ptr<const Layout> layout, Time now);

  void bill(TeamIndex team, const Placement& placement, Side side);
  /// Says whether any budget ran out or was renewed.
  bool advance(Time now);
  /// One whose budgets differ only in their amounts.
  void set_layout(std::shared_ptr<const Layout> layout);

  [[nodiscard]] bool is_empty() const { return purses_.empty(); }
  /// The teams whose own budgets are spent.
  [[nodiscard]] const std::set<TeamIndex>& spent() const { return spent_; }
  /// A spent budget of the team or an ancestor; one that makes jobs wait, if there is one.
  [[nodiscard]] const Purse* spent(TeamIndex team) const;
  /// At a time that is not before the last `advance`.
  [[nodiscard]] std::optional<BudgetStatus> status(TeamIndex team, Time now) const;
  /// When a budget next runs out or is renewed.
  [[nodiscard]] Time next_change() const {
    return std::min<Time>(std::chrono::ceil<std::chrono::seconds>(due()), never);
  }

 private:
  [[nodiscard]] Time due() const { return changes_.empty() ? never : changes_.begin()->first; }
  void read_allowance(Purse& purse, Time now) const;
  void bring_up_to(Purse& purse, Time now) const;
  void note_next_change(std::size_t index);

  std::shared_ptr<const Layout> layout_;
  std::vector<Purse> purses_;
  Table<TeamIndex, std::vector<std::size_t>> paid_from_;  ///< Its own purse is the last, if it has one.
  std::set<TeamIndex> spent_;
  std::set<std::pair<Time, std::size_t>> changes_;
  Time now_;
};

}  // namespace allot::engine
