// What each team that has a budget has spent of it, across pools.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/state/live_run.hpp"
#include "model/status.hpp"

namespace allot::engine {

class Budgets {
 public:
  struct Purse {
    TeamIndex team{};
    const Budget* budget = nullptr;
    Span period;
    // In thousandths of GPU time, since GPU models have weights.
    GpuTime amount{};
    GpuTime spent{};
    Thousandths rate = 0;
    bool counting = true;  ///< Not before a grant begins.

    [[nodiscard]] bool is_spent() const { return counting && spent >= amount; }
  };

  Budgets(std::shared_ptr<const Layout> layout, Time now);

  void bill(TeamIndex team, const Placement& placement, Side side);
  void advance(Time now);

  [[nodiscard]] bool is_empty() const { return purses_.empty(); }
  [[nodiscard]] const std::vector<Purse>& purses() const { return purses_; }
  /// A spent budget of the team or an ancestor; one that makes jobs wait, if there is one.
  [[nodiscard]] const Purse* spent(TeamIndex team) const;
  [[nodiscard]] std::optional<BudgetStatus> status(TeamIndex team) const;
  /// When a budget next runs out or is renewed.
  [[nodiscard]] Time next_change() const;

 private:
  void open_period(Purse& purse, Time now) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<Purse> purses_;
  Table<TeamIndex, std::vector<std::size_t>> paid_from_;
  Time now_;
};

}  // namespace allot::engine
