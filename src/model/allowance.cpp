#include "model/allowance.hpp"

#include <algorithm>
#include <variant>

namespace allot {
namespace {

/// More than any cluster can spend, and small enough to be counted in thousandths.
constexpr GpuTime largest_allowance = std::chrono::hours{2'000'000'000};

Allowance without_top_ups(const Budget& budget, Time time, const Zone& zone) {
  const auto* grant = std::get_if<Span>(&budget.per);
  if (grant == nullptr) return {period_around(time, std::get<Period>(budget.per), zone), budget.amount};
  if (time < grant->from) return {.period = {time, grant->from}, .amount = budget.amount, .counts = false};
  return time < grant->until ? Allowance{*grant, budget.amount} : Allowance{{grant->until, never}};
}

}  // namespace

Allowance allowance_of(const Policy& policy, const Team& team, Time time) {
  Allowance allowance = without_top_ups(team.budget.value(), time, policy.zone);
  for (const TopUp& top_up : policy.top_ups) {
    if (top_up.team != team.path || !lies_in(allowance.period, top_up.at)) continue;
    allowance.amount = std::min(allowance.amount + top_up.amount, largest_allowance);
  }
  return allowance;
}

Thousandths weight_of(const Budget& budget, const std::string& model) {
  const auto weight = budget.weights.find(model);
  return weight == budget.weights.end() ? one : weight->second;
}

}  // namespace allot
