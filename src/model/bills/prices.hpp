// The policy's prices.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/bills/money.hpp"
#include "model/calendar.hpp"

namespace allot {

/// What a price is asked for.
struct Goods {
  std::string_view pool;
  std::string_view model;
  std::string_view tier;
};

/// A name that is empty matches any.
struct PriceRule {
  Price price = 0;
  std::string pool;
  std::string model;
  std::string tier;
  Window when;
  int line = 0;

  [[nodiscard]] Goods goods() const { return {pool, model, tier}; }
  [[nodiscard]] bool covers(const Goods& goods) const;
};

/// The first rule that matches counts.
using PriceRules = std::vector<PriceRule>;

/// Null if none does.
const PriceRule* rule_for(const PriceRules& rules, const Goods& goods, Time time, const Zone& zone);

/// Each is the price of a GPU-hour, but the monthly cost, beside which there is no other.
struct Prices {
  Currency currency;
  std::optional<Price> by_default;  ///< Of charged time that no rule matches.
  PriceRules charged;
  PriceRules over_budget;  ///< As charged time of the normal tier, if no rule matches.
  PriceRules best_effort;
  PriceRules reserved;
  PriceRules unused_guarantee;
  PriceRules monthly_cost;  ///< Each is the cost of all the nodes for which it counts.

  /// When a rule next begins or ceases to match, or `never`.
  [[nodiscard]] Time next_change(Time after, const Zone& zone) const;
};

struct PriceList {
  std::string_view key;  ///< In the policy.
  PriceRules Prices::* rules;
};

inline constexpr auto price_lists = std::to_array<PriceList>({{"charged", &Prices::charged},
                                                              {"over_budget", &Prices::over_budget},
                                                              {"best_effort", &Prices::best_effort},
                                                              {"reserved", &Prices::reserved},
                                                              {"unused_guarantee", &Prices::unused_guarantee},
                                                              {"monthly_cost", &Prices::monthly_cost}});

}  // namespace allot
