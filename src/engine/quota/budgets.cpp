#include "engine/quota/budgets.hpp"

#include <algorithm>
#include <utility>

#include "model/allowance.hpp"

namespace allot::engine {

Budgets::Budgets(std::shared_ptr<const Layout> layout, Time now)
    : layout_{std::move(layout)}, paid_from_{layout_->teams().size()}, now_{now} {
  for (const TeamInfo& team : layout_->teams()) {
    if (team.lineage.size() > 1) paid_from_[team.index] = paid_from_[team.lineage[team.lineage.size() - 2]];
    if (!team.team->budget) continue;
    paid_from_[team.index].push_back(purses_.size());
    open_period(purses_.emplace_back(Purse{team.index, &*team.team->budget}), now);
  }
}

void Budgets::open_period(Purse& purse, Time now) const {
  const Allowance allowance = allowance_of(layout_->policy(), *(*layout_)[purse.team].team, now);
  purse.counting = allowance.counts;
  purse.period = allowance.period;
  purse.amount = allowance.amount * one;
  purse.spent = {};
}

void Budgets::bill(TeamIndex team, const Placement& placement, Side side) {
  for (const std::size_t index : paid_from_[team]) {
    Purse& purse = purses_[index];
    for (const Slice& slice : placement) {
      purse.rate +=
          (side * slice.resources.gpus).count() * weight_of(*purse.budget, (*layout_)[slice.node].node->model);
    }
  }
}

void Budgets::advance(Time now) {
  for (Purse& purse : purses_) {
    if (purse.period.until <= now) open_period(purse, now);
    if (purse.counting) purse.spent += purse.rate * (now - std::max(now_, purse.period.from));
  }
  now_ = now;
}

const Budgets::Purse* Budgets::spent(TeamIndex team) const {
  const Purse* found = nullptr;
  for (const std::size_t index : paid_from_[team]) {
    const Purse& purse = purses_[index];
    if (purse.is_spent() && (found == nullptr || purse.budget->then == WhenSpent::wait)) found = &purse;
  }
  return found;
}

std::optional<BudgetStatus> Budgets::status(TeamIndex team) const {
  const auto purse = std::ranges::find(purses_, team, &Purse::team);
  if (purse == purses_.end()) return std::nullopt;
  const Span period = purse->counting ? purse->period : std::get<Span>(purse->budget->per);
  return BudgetStatus{purse->amount / one, purse->spent / one, period, purse->budget->then};
}

Time Budgets::next_change() const {
  Time next = never;
  for (const Purse& purse : purses_) {
    next = std::min(next, purse.period.until);
    if (!purse.counting || purse.is_spent() || purse.rate == 0) continue;
    const Duration lasts = (purse.amount - purse.spent + GpuTime{purse.rate - 1}) / purse.rate;
    next = std::min<Time>(next, std::chrono::ceil<std::chrono::seconds>(now_ + lasts));
  }
  return next;
}

}  // namespace allot::engine
