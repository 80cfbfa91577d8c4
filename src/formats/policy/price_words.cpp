#include "formats/policy/price_words.hpp"

#include "formats/values.hpp"
#include "model/bills/prices.hpp"

namespace allot {
namespace {

std::string describe_rules(const PriceRules& rules, const Zone& zone) {
  std::string text;
  for (const PriceRule& rule : rules) {
    text += (text.empty() ? "" : ", else ") + format_price(rule.price);
    if (!rule.model.empty()) text += " for " + rule.model;
    if (!rule.tier.empty()) text += " at tier " + rule.tier;
    if (!rule.pool.empty()) text += " in pool " + rule.pool;
    if (rule.when != Window{}) text += ' ' + format_window(rule.when, zone);
  }
  return text.empty() ? "none" : text;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_prices(const Policy& policy) {
  const Prices prices = policy.prices ? *policy.prices : Prices{.currency = {"none"}};
  std::vector<std::pair<std::string, std::string>> settings{
      {"prices.currency", prices.currency.code},
      {"prices.default", prices.by_default ? format_price(*prices.by_default) : "none"}};
  for (const PriceList& list : price_lists) {
    settings.emplace_back("prices." + std::string{list.key}, describe_rules(prices.*list.rules, policy.zone));
  }
  return settings;
}

}  // namespace allot
