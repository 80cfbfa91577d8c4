// Divides a month where prices, policies or nodes change.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "model/bills/month.hpp"
#include "model/bills/prices.hpp"
#include "model/history.hpp"

namespace allot::billing {

/// Some time that has prices, in which nothing changes that a bill rests on but the runs.
struct Stretch {
  Span span;
  const Month* month = nullptr;
  const Policy* policy = nullptr;
  const Cluster* cluster = nullptr;
  /// By node: the open reservations that have a price. Nobody pays for one on a node that is out.
  std::map<std::string_view, const Reservation*> reservations;

  [[nodiscard]] const Prices& prices() const { return *policy->prices; }
  [[nodiscard]] const PriceRule* rule(const PriceRules& rules, const Goods& goods) const {
    return rule_for(rules, goods, span.from, policy->zone);
  }
};

/// Of the time that lies both in the history's span and in the months, in order.
std::vector<Stretch> stretches_of(const History& history, std::span<const Month> months);

}  // namespace allot::billing
