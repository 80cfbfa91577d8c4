#include <string>

#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/price_values.hpp"
#include "model/policy_checks.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The prices begin on line 3.
Policy priced(const std::string& prices) {
  return parse_policy("tiers: [urgent]\nteams: {a: {tiers: [urgent]}}\nprices: " + prices, "p.yaml");
}

TEST(Prices, AreReadExactly) {
  for (const auto& [text, price] : {std::pair<const char*, Price>{"2.37", 2'370'000},
                                    {"0.000001", 1},
                                    {" .5 ", 500'000},
                                    {"2.", 2'000'000},
                                    {"1.10000000", 1'100'000},
                                    {"999999999999.999999", 999'999'999'999'999'999}}) {
    EXPECT_EQ(parse_price(text, 1'000'000'000'000), price) << text;
  }
  for (const char* text : {"", ".", "2,37", "$2", "2.37 EUR", "1.2.3", "1e3", "nan"}) {
    EXPECT_THAT(refusal_of([&] { return parse_price(text, 10); }), HasSubstr("is not an amount of money")) << text;
  }
}

TEST(Prices, AreWrittenInTheCurrencysOwnDecimals) {
  EXPECT_EQ(Currency{"EUR"}.format(100'005), "1000.05");
  EXPECT_EQ(Currency{"JPY"}.format(1200), "1200");
  EXPECT_EQ(Currency{"KWD"}.format(1200), "1.200");
  EXPECT_EQ(format_price(2'000'125), "2.000125");
  EXPECT_EQ(format_quotient(1999, 1000, 0, 2), "2");
}

TEST(Prices, AMistakeIsNamedWithItsLine) {
  const auto refusal = [](const std::string& prices) { return refusal_of([&] { return priced(prices); }); };
  EXPECT_EQ(refusal("{default: -1}"), "p.yaml:3: default in prices: '-1' is negative; give 0 or more");
  EXPECT_THAT(refusal("{default: 0.0000001}"), HasSubstr("has more than 6 decimals"));
  EXPECT_THAT(refusal("{default: 99999999999999999999}"), HasSubstr("is too much; the most is 10000000"));
  EXPECT_THAT(refusal("{defualt: 1}"), HasSubstr("did you mean 'default'?"));
  EXPECT_THAT(refusal("{default: 1, currency: Euro}"), HasSubstr("'Euro' is not a currency's code"));
  EXPECT_THAT(refusal("{best_effort: 1}"), HasSubstr("p.yaml:3: prices: give 'default'"));
  EXPECT_THAT(refusal("\n  default: 1\n  reserved:"), HasSubstr("p.yaml:5: reserved in prices: the value is missing"));
  EXPECT_THAT(refusal("\n  monthly_cost: 9\n  default: 1"), HasSubstr("p.yaml:5: default in prices: a 'monthly_cost'"));
  EXPECT_EQ(refusal("\n  default: 1\n  charged:\n    - {price: 2, tier: urgnet}"),
            "p.yaml:6: tier in prices.charged: 'urgnet' is not a tier; did you mean 'urgent'?");
  EXPECT_THAT(refusal("{default: 1, charged: {price: 2, tier: best-effort}}"), HasSubstr("as 'best_effort'"));
  EXPECT_THAT(refusal("{default: 1, unused_guarantee: {price: 2, model: H}}"), HasSubstr("unknown key 'model'"));
}

TEST(Prices, ARuleThatCannotCountGetsAWarning) {
  const Cluster cluster = parse_cluster("nodes: [{name: n, gpus: 8, model: H100}]", "c.yaml", Zone{});
  const Policy policy = priced(R"(
  default: 1
  charged:
    - {price: 2, model: H100, from: 2027-01-01}
    - {price: 3, model: H100, tier: urgent, from: 2027-06-01}
    - {price: 4, model: h100}
    - {price: 5, model: H100})");
  EXPECT_THAT(policy_warnings(policy, &cluster, "p.yaml"),
              ElementsAre("p.yaml:7: this rule of prices.charged never counts, since an earlier one matches first",
                          "p.yaml:8: no node has the pool and model of this rule of prices.charged"));
}

TEST(Prices, TheirChangesAreToldInWords) {
  const Policy before = priced("{default: 2.370, reserved: 2}");
  EXPECT_THAT(describe_changes(before, priced("{default: 2.37, reserved: [{price: 2.0}], currency: usd}")),
              ElementsAre());
  EXPECT_THAT(
      describe_changes(before, priced("{default: 2.5, charged: [{price: 4.1, model: H100, tier: urgent, "
                                      "from: 2027-03-01}, {price: 1, pool: old}]}")),
      ElementsAre("prices.default 2.37 -> 2.5",
                  "prices.charged none -> 4.1 for H100 at tier urgent from 2027-03-01 00:00, else 1 in pool old",
                  "prices.reserved 2 -> none"));
}

}  // namespace
}  // namespace allot
