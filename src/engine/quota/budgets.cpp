#include "engine/quota/budgets.hpp"

#include <algorithm>
#include <utility>

#include "model/allowance.hpp"

namespace allot::engine {
namespace {

constexpr std::int64_t units_in_a_gpu = Gpus::parts * one;

}  // namespace

Budgets::Budgets(std::shared_ptr<const Layout> layout, Time now)
    : layout_{std::move(layout)}, paid_from_{layout_->teams().size()}, now_{now} {
  for (const TeamInfo& team : layout_->teams()) {
    if (team.lineage.size() > 1) paid_from_[team.index] = paid_from_[team.lineage[team.lineage.size() - 2]];
    if (!team.team->budget) continue;
    paid_from_[team.index].push_back(purses_.size());
    read_allowance(purses_.emplace_back(Purse{.team = team.index, .as_of = now}), now);
    note_next_change(purses_.size() - 1);
  }
}

void Budgets::read_allowance(Purse& purse, Time now) const {
  const Team& team = *(*layout_)[purse.team].team;
  const Allowance allowance = allowance_of(layout_->policy(), team, now);
  purse.budget = &team.budget.value();
  purse.counting = allowance.counts;
  purse.period = allowance.period;
  purse.amount = allowance.amount;
}

void Budgets::bring_up_to(Purse& purse, Time now) const {
  if (purse.period.until <= now) {
    read_allowance(purse, now);
    purse.spent = 0;
  }
  if (purse.counting) purse.spent += Units{purse.rate} * (now - std::max(purse.as_of, purse.period.from)).count();
  purse.as_of = now;
}

void Budgets::note_next_change(std::size_t index) {
  Purse& purse = purses_[index];
  changes_.erase({purse.changes, index});
  const Units left = (Units{purse.amount.count()} * units_in_a_gpu) - purse.spent;
  const bool is_spent = purse.counting && left <= 0;
  is_spent ? void(spent_.insert(purse.team)) : void(spent_.erase(purse.team));
  purse.changes = purse.period.until;
  if (purse.counting && !is_spent && purse.rate > 0) {
    const Units lasts = std::min<Units>((left + purse.rate - 1) / purse.rate, unlimited.count());
    purse.changes = std::min(purse.changes, now_ + Duration{static_cast<Duration::rep>(lasts)});
  }
  changes_.emplace(purse.changes, index);
}

void Budgets::bill(TeamIndex team, const Placement& placement, Side side) {
  for (const std::size_t index : paid_from_[team]) {
    Purse& purse = purses_[index];
    bring_up_to(purse, now_);
    for (const Slice& slice : placement) {
      purse.rate +=
          sign(side) * slice.resources.gpus.hundredths() * weight_of(*purse.budget, (*layout_)[slice.node].node->model);
    }
    note_next_change(index);
  }
}

bool Budgets::advance(Time now) {
  now_ = now;
  const bool changes = due() <= now;
  while (due() <= now) {
    const std::size_t index = changes_.begin()->second;
    bring_up_to(purses_[index], now);
    note_next_change(index);
  }
  return changes;
}

void Budgets::set_layout(std::shared_ptr<const Layout> layout) {
  layout_ = std::move(layout);
  for (std::size_t index = 0; index < purses_.size(); ++index) {
    bring_up_to(purses_[index], now_);
    read_allowance(purses_[index], now_);
    note_next_change(index);
  }
}

const Budgets::Purse* Budgets::spent(TeamIndex team) const {
  if (spent_.empty()) return nullptr;
  const Purse* found = nullptr;
  for (const std::size_t index : paid_from_[team]) {
    const Purse& purse = purses_[index];
    if (spent_.contains(purse.team) && (found == nullptr || purse.budget->then == WhenSpent::wait)) found = &purse;
  }
  return found;
}

std::optional<BudgetStatus> Budgets::status(TeamIndex team, Time now) const {
  if (!(*layout_)[team].team->budget) return std::nullopt;
  Purse purse = purses_[paid_from_[team].back()];
  bring_up_to(purse, now);
  const Span period = purse.counting ? purse.period : std::get<Span>(purse.budget->per);
  return BudgetStatus{purse.amount, GpuTime{static_cast<GpuTime::rep>(purse.spent / units_in_a_gpu)}, period,
                      purse.budget->then};
}

}  // namespace allot::engine
