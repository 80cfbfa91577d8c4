#include "model/policy.hpp"

#include <set>

#include <gtest/gtest.h>

namespace allot {
namespace {

using namespace std::chrono_literals;

PoolSize pool(Gpus gpus = 30_gpus) { return {"h100", gpus}; }

Policy lab() {
  const Team nlp{.path = "lab/nlp", .guarantee = {{.gpus = 8_gpus, .when = {.opens = 8h, .closes = 20h}}, {2_gpus}}};
  const Team vision{.path = "lab/vision", .guarantee = {{Percent{25 * one}}}, .limit = {{16_gpus, "h100"}}};
  return {.teams = {{.path = "lab", .teams = {nlp, vision}}, {.path = "labs"}}};
}

TEST(Policy, FindsTeamsByWholeNames) {
  const Policy policy = lab();
  EXPECT_EQ(policy.find("labs"), &policy.teams[1]);
  EXPECT_EQ(policy.lineage("lab/nlp"), (std::vector{policy.find("lab"), policy.teams[0].teams.data()}));
  EXPECT_EQ(policy.find("nlp"), nullptr);
  EXPECT_EQ(policy.find("lab/"), nullptr);
  EXPECT_EQ(policy.all_teams().size(), 4);
  EXPECT_FALSE(is_under("labs", "lab"));
}

TEST(Policy, TakesTheFirstRuleThatMatches) {
  const Policy policy = lab();
  EXPECT_EQ(policy.guarantee(*policy.find("lab/nlp"), pool(), Time{8h}), 8_gpus);
  EXPECT_EQ(policy.guarantee(*policy.find("lab/nlp"), pool(), Time{20h}), 2_gpus);
  EXPECT_EQ(policy.next_change(Time{8h}), Time{20h});
}

TEST(Policy, RoundsAPercentageDownAndSumsChildren) {
  const Policy policy = lab();
  EXPECT_EQ(policy.guarantee(*policy.find("lab/vision"), pool(), Time{}), 7_gpus);
  EXPECT_EQ(policy.guarantee(*policy.find("lab"), pool(), Time{}), 9_gpus);
}

TEST(Policy, LimitsOnlyThePoolThatARuleNames) {
  const Policy policy = lab();
  EXPECT_EQ(policy.limit(*policy.find("lab/vision"), pool(), Time{}), 16_gpus);
  EXPECT_EQ(policy.limit(*policy.find("lab/vision"), {"a100", 30_gpus}, Time{}), no_limit);
}

TEST(Policy, SamplesShowARuleThatBeginsYearsAhead) {
  const Policy policy;
  const Window later{.from = Time{std::chrono::years{20}}, .days = 0b100, .opens = 3h, .closes = 4h};
  const Amount rules{{.gpus = 1_gpus, .when = later}, {5_gpus}};
  std::set<Gpus> seen;
  for (const Time time : policy.samples(rules, Time{}, never)) seen.insert(policy.amount(rules, pool(), time).value());
  EXPECT_EQ(seen, (std::set{1_gpus, 5_gpus}));
}

}  // namespace
}  // namespace allot
