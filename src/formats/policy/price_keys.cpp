#include "formats/policy/price_keys.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "formats/policy/price_values.hpp"
#include "formats/policy/window_keys.hpp"
#include "formats/scanner.hpp"
#include "formats/values.hpp"
#include "model/bills/prices.hpp"

namespace allot {
namespace {

// Enough for the weakest currencies, and low enough that a bill's cents fit in 64 bits.
Price parse_hourly_price(std::string_view text) { return parse_price(text, most_for_an_hour); }
Price parse_monthly_cost(std::string_view text) { return parse_price(text, most_for_a_month); }

std::string parse_charged_tier(std::string_view text, const Policy& policy) {
  if (text == best_effort_tier) refuse_value(text, "is never charged; give its price as 'best_effort'");
  std::vector<std::string> known = policy.tiers;
  known.emplace_back(normal_tier);
  if (std::ranges::count(known, text) == 0) refuse_value(text, "is not a tier; " + suggest(text, known));
  return std::string{text};
}

/// The first is that of the amount.
std::vector<std::string_view> keys_of_rules_in(const PriceList& list) {
  if (list.rules == &Prices::monthly_cost) return {"cost", "pool", "model", "from", "until"};
  std::vector<std::string_view> keys{"price", "pool", "days", "hours", "from", "until"};
  if (list.rules != &Prices::unused_guarantee) keys.emplace_back("model");
  if (list.rules == &Prices::charged) keys.emplace_back("tier");
  return keys;
}

PriceRule read_price_rule(const Section& prices, const Yaml& item, const PriceList& list, const Policy& policy) {
  const auto parse_amount = list.rules == &Prices::monthly_cost ? parse_monthly_cost : parse_hourly_price;
  if (item.kind != Yaml::Kind::map) return {.price = prices.convert(item, list.key, parse_amount), .line = item.line};
  const std::vector<std::string_view> keys = keys_of_rules_in(list);
  const Section section = prices.open(item, fmt::format("prices.{}", list.key));
  section.allow_only(keys);
  PriceRule rule{
      .price = section.get(keys.front(), parse_amount), .when = read_window(section, policy.zone), .line = item.line};
  section.read("pool", rule.pool, parse_name);
  section.read("model", rule.model, parse_name);
  section.read("tier", rule.tier, [&](std::string_view text) { return parse_charged_tier(text, policy); });
  return rule;
}

void require_one_way_to_charge(const Section& top, const Section& section, const Prices& prices) {
  if (prices.monthly_cost.empty()) {
    if (prices.by_default) return;
    top.refuse("prices", "give 'default', the price of a charged GPU-hour, or a 'monthly_cost' to share out");
  }
  for (const Yaml& entry : section.entries()) {
    if (entry.key == "currency" || entry.key == "monthly_cost") continue;
    section.refuse(entry.key, "a 'monthly_cost' takes the place of all prices; keep one or the other");
  }
}

}  // namespace

std::shared_ptr<const Prices> read_prices(const Section& top, const Policy& policy) {
  const Yaml* value = top.find("prices");
  if (value == nullptr) return nullptr;
  std::vector<std::string_view> keys{"currency", "default"};
  for (const PriceList& list : price_lists) keys.push_back(list.key);
  const Section section = top.open(*value, "prices");
  section.allow_only(keys);

  Prices prices;
  section.read("currency", prices.currency, parse_currency);
  section.read("default", prices.by_default, parse_hourly_price);
  for (const PriceList& list : price_lists) {
    const Yaml* rules = section.find(list.key);
    if (rules == nullptr) continue;
    if (rules->kind == Yaml::Kind::nothing)
      section.refuse(list.key, "the value is missing; give one, or remove the key");
    for (const Yaml& item : rules->items())
      (prices.*list.rules).push_back(read_price_rule(section, item, list, policy));
  }
  require_one_way_to_charge(top, section, prices);
  return std::make_shared<const Prices>(std::move(prices));
}

}  // namespace allot
