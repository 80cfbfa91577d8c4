#include "formats/policy/policy_file.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/policy/policy_diff.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::string_view every_key = R"(version: 1
timezone: Europe/Berlin
fair_share: {window: 3d}
contract: {min_runtime: 2h, max_min_runtime: 6h, reclaim_after: 5m, grace: 90s}
express: {min_runtime: 10m, gpus_per_user: 4, gpu_hours_per_day: 2.5}
tiers: [production, urgent]
classes:
  interactive: {min_runtime: 20m, idle_timeout: 30m, time_limit: 12h, preemptible: false, resumable: true}
teams:
  research:
    share: 2.5
    teams:
      nlp:
        guarantee: 25%
        limit: {gpus: 64, pool: h100}
        budget: {gpu_hours: 5000, per: week, then: wait, weights: {B200: 2.5}}
        data: [clinical]
        members: [ada, lin]
        managers: ada
        per_user: {limit: 8, fair_share: true}
        max_priority: 10
        contract: {grace: 1m}
  product:
    tiers: [urgent, {production: {gpus: 24}}]
    budget: {gpu_hours: 100, from: 2027-01-01, until: 2027-07-01}
    guarantee:
      - {gpus: 24, days: mon-fri, hours: "08:00-20:00", until: 2028-01-01}
      - {gpus: 8}
reservations:
  - {name: launch, team: product, nodes: [h-1, h-2], from: 2027-03-01 09:00:00, until: '2027-03-02T09:00'}
  - {name: class, team: research, gpus: 8, pool: h100, days: [tue, thu], hours: 14:00-16:00, lend: false}
)";

Policy policy(std::string_view text) { return parse_policy(text, "policy.yaml"); }

std::string policy_refusal(std::string_view text) {
  return refusal_of([&] { return policy(text); });
}

std::vector<std::string> paths(const Policy& policy) {
  std::vector<std::string> found;
  for (const Team* team : policy.all_teams()) found.push_back(team->path);
  return found;
}

TEST(PolicyFile, HasTheDefaultsOfTheReference) {
  const Policy plain = policy("teams:\n  a:\n  b: {}\n");
  EXPECT_THAT(paths(plain), ElementsAre("a", "b"));
  EXPECT_EQ(plain.contract, (Contract{1h, 8h, 10min, 2min}));
  EXPECT_EQ(plain.window, 7 * 24h);
  EXPECT_FALSE(plain.express);
  EXPECT_FALSE(plain.teams[0].members);
  EXPECT_EQ(policy("express: {}\nteams: {a: {}}").express, (Express{15min, 8_gpus, 8h}));
}

TEST(PolicyFile, EveryKeyIsReadAndShowsAsAChange) {
  const std::vector<std::string> expected{
      "timezone UTC -> Europe/Berlin", "fair_share.window 7d -> 3d", "tiers [] -> [production, urgent]",
      "express off -> up to 10m and 4 GPUs, 2.5 GPU-hours a day", "contract.min_runtime 1h -> 2h",
      "contract.max_min_runtime 8h -> 6h", "contract.reclaim_after 10m -> 5m", "contract.grace 2m -> 1m30s",
      "classes.interactive.min_runtime none -> 20m", "classes.interactive.time_limit none -> 12h",
      "classes.interactive.idle_timeout none -> 30m", "classes.interactive.preemptible true -> false",
      "classes.interactive.resumable false -> true", "old: removed", "research: share 1 -> 2.5",
      "research/nlp: guarantee 16 -> 25%", "research/nlp: limit none -> 64 in pool h100",
      "research/nlp: budget none -> 5000 GPU-hours per week, B200 at 2.5x, then wait",
      "research/nlp: data [] -> [clinical]", "research/nlp: members not listed -> [ada, lin]",
      "research/nlp: managers [] -> [ada]", "research/nlp: per_user.limit none -> 8",
      "research/nlp: per_user.fair_share false -> true", "research/nlp: max_priority none -> 10",
      "research/nlp: contract.grace inherited -> 1m",
      // NOLINTNEXTLINE(readability-redundant-parentheses): they show that no comma is missing.
      ("product: added with guarantee 24 mon-fri 08:00-20:00 until 2028-01-01 00:00, else 8; budget 100 GPU-hours from "
       "2027-01-01 00:00 until 2027-07-01 00:00, then best-effort; tiers [production up to 24 GPUs, urgent]"),
      "reservation class: added, 8 GPUs in pool h100 for research tue,thu 14:00-16:00, never lent",
      "reservation gone: removed",
      "reservation launch: h-1 for old -> h-1, h-2 for product from 2027-03-01 09:00 until 2027-03-02 09:00"};
  const Policy before = policy(R"(
teams: {old: {}, research: {teams: {nlp: {guarantee: 16}}}}
reservations: [{name: launch, team: old, nodes: h-1}, {name: gone, team: old, nodes: h-2}])");
  EXPECT_EQ(describe_changes(before, policy(every_key)), expected);
}

TEST(PolicyFile, AnotherSpellingIsNoChange) {
  EXPECT_THAT(
      describe_changes(policy("teams: {a: {guarantee: 8, members: [x, y]}, b: {}}"),
                       policy("contract: {grace: 120}\nteams:\n b:\n a: {members: [y, x], guarantee: [{gpus: 8}]}")),
      IsEmpty());
}

TEST(PolicyFile, AContractIsInheritedAndItsMinimumCapped) {
  const Policy read = policy(R"(
teams:
  lab: {contract: {max_min_runtime: 30m}, teams: {x: {contract: {reclaim_after: 0}}}}
contract: {grace: 5s})");
  EXPECT_EQ(read.find("lab/x")->contract, (Contract{30min, 30min, 0s, 5s}));
  EXPECT_THAT(policy_refusal("contract: {min_runtime: 9h}\nteams: {a: {}}"),
              HasSubstr("9h is above max_min_runtime, 8h"));
}

TEST(PolicyFile, NamesStayText) {
  const Policy read = policy("teams: {n: , no: {members: [null, 1.0, on]}, 007: {share: 0}, null: {}}");
  EXPECT_THAT(paths(read), ElementsAre("n", "no", "007", "null"));
  EXPECT_THAT(read.teams[1].members.value(), ElementsAre("null", "1.0", "on"));
  EXPECT_EQ(read.teams[2].share, 0);
}

TEST(PolicyFile, MayBeCopiedFromAWebPage) {
  EXPECT_EQ(policy("teams:\n\u00A0\u00A0a:\u00A0{share: 2}").find("a")->share, 2 * one);
}

TEST(PolicyFile, AnchorsAndMergeKeysWork) {
  const Policy read = policy("teams:\n  a: &usual {share: 3, limit: 8}\n  b: *usual\n  c: {share: 5, <<: [*usual]}\n");
  EXPECT_EQ(read.teams[1].share, 3 * one);
  EXPECT_EQ(read.teams[2].share, 5 * one);
  EXPECT_EQ(std::get<Gpus>(read.teams[2].limit.at(0).gpus), 8_gpus);
}

TEST(PolicyFile, AMistakeHasItsPlaceAndItsFix) {
  EXPECT_EQ(policy_refusal("teams:\n  research:\n    teams:\n      nlp:\n        guarentee: 4\n"),
            "policy.yaml:5: unknown key 'guarentee' in team research/nlp; did you mean 'guarantee'?");
  EXPECT_EQ(policy_refusal("teams:\r\n  a:\r\n    limit: lots\r\n"),
            "policy.yaml:3: limit in team a: 'lots' is not a number");
  EXPECT_EQ(policy_refusal("teams:\n  a: {}\n  a: {}\n"), "policy.yaml:3: the key 'a' is already on line 2; keep one");
  EXPECT_EQ(policy_refusal("teams:\n\ta: {}\n"), "policy.yaml:2: this line is indented with a tab; YAML needs spaces");
  EXPECT_EQ(policy_refusal(""), "policy.yaml:1: the key 'teams' is missing; add it");
}

TEST(PolicyFile, EveryKindOfMistakeIsNamed) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"version: 2\nprices: {}", "this allot reads version 1, not 2"},
      {"timezone: Europe/Berlim", "'Europe/Berlim' is not a time zone"},
      {"fair_share: {window: 0}", "is too short"},
      {"classes: {notebook: {}}", "unknown key 'notebook' in classes"},
      {"teams: {a: {}}\nprices: {default: 2,37}", "a comma ends a value, so write numbers as 2.37"},
      {"tiers: [normal]", "'normal' always exists"},
      {"teams: [a, b]", "expected keys and values in the teams"},
      {"teams: {a: 8}", "expected keys and values in team a"},
      {"teams: {a/b: {}}", "put a child under its parent's 'teams'"},
      {"teams: {a: {limit: }}", "the value is missing"},
      {"teams: {a: {share: [1]}}", "expected a single value"},
      {"teams: {a: {guarantee: 120%}}", "from 0 to 100"},
      {"teams: {a: {guarantee: [{days: mon}]}}", "the key 'gpus' is missing in the guarantee of team a"},
      {"teams: {a: {limit: {gpus: 1, days: []}}}", "no day is named"},
      {"teams: {a: {limit: {gpus: 1, from: 60, until: 60}}}", "is not after 'from'"},
      {"teams: {a: {budget: {gpu_hours: 1, per: day, until: 60}}}", "keep either 'per', or"},
      {"tiers: [urgent]\nteams: {a: {tiers: [urgnet]}}", "did you mean 'urgent'?"},
      {"teams: {a: }\nreservations: [{name: r, team: a, nodes: [n], gpus: 8}]", "either 'nodes' or 'gpus'"},
      {"teams: {a: }\nreservations: [{name: r, team: a, gpus: 8, model: H100}]", "not by GPU model, so use 'pool'"},
      {"teams: {a: {}", "this is not YAML"},
      {"teams: {a: *nothing}", "this is not YAML"},
      {"teams: {a: }\n---\nteams: {b: }", "a second document"},
      {"```yaml\nteams: {a: }\n```", "this line is Markdown"},
      {"teams:\n a:\n  members: \"ada\n b: {guarantee: 4}\n", "a quote is opened here"},
      {"teams:\n a:\n  members: ada, lin", "as in [ada, lin]"},
      {",", "this is not YAML"},
      {"teams: &all {a: {teams: *all}}", "inside its own anchor"},
  };
  for (const auto& [text, words] : mistakes) {
    EXPECT_THAT(policy_refusal(text), testing::AllOf(StartsWith("policy.yaml:"), HasSubstr(words))) << text;
  }
}

TEST(PolicyFile, NestingAndAliasesAreBounded) {
  EXPECT_THAT(policy_refusal("teams: " + std::string(200, '[') + std::string(200, ']')),
              HasSubstr("nested more than 64 deep"));
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(policy_refusal(doubling), HasSubstr("more than 1000000 values"));
}

}  // namespace
}  // namespace allot
