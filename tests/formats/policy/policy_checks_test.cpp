// The checks belong to the model. They are tested here, where a policy can be written as its author would.

#include "model/policy_checks.hpp"

#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/refusal.hpp"
#include "model/reservations.hpp"

namespace allot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view two_nodes = "[{name: n, count: 2, gpus: 8}]";
constexpr std::string_view two_pools = "[{name: h, gpus: 8, pool: h100}, {name: a, count: 2, gpus: 8, pool: a100}]";

Cluster cluster_of(std::string_view nodes) { return parse_cluster("nodes: " + std::string{nodes}, "cluster.yaml", {}); }

Policy fitted(std::string_view policy, std::string_view nodes = two_nodes) {
  return fit_to_cluster(parse_policy(policy, "p.yaml"), cluster_of(nodes), "p.yaml");
}

std::string verdict(std::string_view policy, std::string_view nodes = two_nodes) {
  return refusal_of([&] { return fitted(policy, nodes); });
}

std::string verdict_alone(std::string_view policy) {
  return refusal_of([&] { return parse_policy(policy, "p.yaml"); });
}

std::string reserving(std::string_view reservations) {
  return "timezone: Europe/Berlin\nteams: {a: {}, med: {data: clinical, teams: {x: }}}\nreservations:" +
         std::string{reservations};
}

TEST(Guarantees, MayFillThePoolButNotExceedIt) {
  EXPECT_EQ(verdict("teams: {a: {guarantee: 12}, b: {guarantee: 30%}}"), "accepted");
  EXPECT_EQ(verdict("teams:\n a: {guarantee: 12}\n b: {teams: {x: {guarantee: 9}}}\n c:"),
            "p.yaml:3: guarantees add up to 21 GPUs (a: 12, b: 9), but the pool has 16; lower them by 5");
}

TEST(Guarantees, MayTakeTurnsButNotMeet) {
  const std::string day = "teams:\n day: {guarantee: {gpus: 16, days: mon-fri, hours: 08:00-20:00}}\n";
  EXPECT_EQ(verdict(day + " night: {guarantee: {gpus: 16, hours: 20:00-08:00}}"), "accepted");
  EXPECT_THAT(verdict(day + " night: {guarantee: {gpus: 16, days: tue, hours: 20:00-08:01}}"),
              HasSubstr("32 GPUs on Wednesdays at 08:00"));
}

TEST(Guarantees, AreCheckedAtDatesLongPastAndFarAhead) {
  const std::string owner = "timezone: Europe/Berlin\nteams:\n a: {guarantee: 16}\n";
  EXPECT_THAT(verdict(owner + " b: {guarantee: {gpus: 1, from: 2040-07-01, days: fri}}"),
              HasSubstr("at 2040-07-06 00:00"));
  EXPECT_THAT(verdict(owner + " b: {guarantee: {gpus: 1, until: 2001-01-01}}"), HasSubstr("17 GPUs before 2001-01-01"));
}

TEST(Guarantees, OfChildrenFitInTheirParents) {
  EXPECT_EQ(verdict_alone("teams:\n lab:\n  guarantee: 8\n  teams: {x: {guarantee: 6}, y: {guarantee: 4}}"),
            "p.yaml:3: team lab is guaranteed 8 GPUs, but its children 10 (lab/x: 6, lab/y: 4); raise its guarantee or "
            "lower theirs");
}

TEST(Guarantees, InPercentAreJudgedOnceThePoolIsKnown) {
  constexpr std::string_view policy = "teams: {lab: {guarantee: 25%, teams: {x: {guarantee: 6}}}}";
  EXPECT_EQ(verdict_alone(policy), "accepted");
  EXPECT_EQ(verdict(policy, two_nodes).substr(0, 39), "p.yaml:1: team lab is guaranteed 4 GPUs");
  EXPECT_EQ(verdict(policy, "[{name: n, count: 3, gpus: 8}]"), "accepted");
}

TEST(Guarantees, NameTheirPoolIfThereAreSeveral) {
  EXPECT_THAT(verdict("teams: {a: {guarantee: 4}}", two_pools),
              HasSubstr("must name its pool, since there are several"));
  EXPECT_EQ(verdict("teams: {a: {guarantee: [{gpus: 16, pool: a100}, 0], limit: 16}}", two_pools), "accepted");
  EXPECT_THAT(verdict("teams: {a: {guarantee: {gpus: 16, pool: h100}}}", two_pools), HasSubstr("but pool h100 has 8"));
  EXPECT_THAT(verdict("teams: {a: {limit: {gpus: 1, pool: h10}}}", two_pools), HasSubstr("did you mean 'h100'?"));
}

TEST(TeamLimits, NeverFallBelowTheGuarantee) {
  EXPECT_THAT(verdict_alone("teams: {lab: {limit: 4, teams: {x: {guarantee: 6}}}}"),
              HasSubstr("team lab has a limit of 4 GPUs, below its guarantee of 6"));
  EXPECT_THAT(verdict_alone("teams: {a: {guarantee: 8, limit: {gpus: 4, days: sun}}}"),
              HasSubstr("on Sundays at 00:00"));
}

TEST(Reservations, MayFollowEachOtherButNotOverlap) {
  const std::string first = reserving("\n- {name: one, team: a, nodes: [n-1], from: 0, until: 3600}\n");
  EXPECT_EQ(verdict(first + "- {name: two, team: med, nodes: [n-1], from: 3600}"), "accepted");
  EXPECT_EQ(verdict(first + "- {name: two, team: med, nodes: [n-2]}"), "accepted");
  EXPECT_EQ(verdict_alone(first + "- {name: two, team: med, nodes: [n-2, n-1], from: 3540}"),
            "p.yaml:5: reservations 'one' and 'two' overlap on node n-1 at 1970-01-01 01:59; change the nodes or the "
            "times of one");
}

TEST(Reservations, OverlapByTheWallClock) {
  const std::string daily = reserving("\n- {name: daily, team: a, nodes: n-1, from: 2027-06-01, hours: 15:00-16:00}\n");
  const std::string once = daily + "- {name: once, team: a, nodes: n-1, ";
  EXPECT_EQ(verdict(once + "from: 2040-01-10T13:00Z, until: 2040-01-10T14:00Z}"), "accepted");
  EXPECT_THAT(verdict(once + "from: 2040-07-10T13:00Z, until: 2040-07-10T14:00Z}"), HasSubstr("at 2040-07-10 15:00"));
}

TEST(Reservations, NameWhatExists) {
  EXPECT_THAT(verdict(reserving(" [{name: r, team: mad, nodes: n-1}]")), HasSubstr("did you mean 'med'?"));
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a, nodes: n1}]")), HasSubstr("did you mean 'n-1'?"));
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a, gpus: 1, pool: x}]")), HasSubstr("unknown pool 'x'"));
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a, nodes: h, pool: a100}]"), two_pools),
              HasSubstr("is in pool h100"));
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a}]")), HasSubstr("give it 'nodes' or 'gpus'"));
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a, gpus: 1}, {name: r, team: a, gpus: 1}]")),
              HasSubstr("rename one"));
}

TEST(Reservations, OfGpusGetWholeNodesWithFewToSpare) {
  const std::string nodes = "[{name: small, gpus: 2}, {name: mid, gpus: 4}, {name: big, count: 2, gpus: 8}]";
  EXPECT_THAT(fitted(reserving(" [{name: r, team: a, gpus: 11}]"), nodes).reservations[0].nodes,
              ElementsAre("mid", "big-2"));
  EXPECT_THAT(fitted(reserving(" [{name: r, team: a, gpus: 9}]"), two_pools).reservations[0].nodes,
              ElementsAre("a-1", "a-2"));
}

TEST(Reservations, OfGpusKeepTheirNodesWhenOthersAreAdded) {
  const std::string first = reserving("\n- {name: one, team: a, gpus: 8, until: 7200}\n");
  const std::string more =
      first + "- {name: two, team: a, gpus: 8, from: 3600}\n- {name: three, team: a, gpus: 8, from: 7200}\n";
  const Policy policy = fitted(more);
  EXPECT_EQ(policy.reservations[0].nodes, fitted(first).reservations[0].nodes);
  EXPECT_THAT(policy.reservations[1].nodes, ElementsAre("n-1"));
  EXPECT_THAT(policy.reservations[2].nodes, ElementsAre("n-2"));
  EXPECT_THAT(verdict(more + "- {name: four, team: a, gpus: 1, from: 9000}"),
              HasSubstr("reservation 'four' asks for 1 GPU, but only 0 in one pool are open to team a, as it overlaps "
                        "'two' and 'three'"));
}

TEST(Reservations, OfGpusAvoidNodesThatALaterOneNames) {
  const Policy policy = fitted(reserving(" [{name: one, team: a, gpus: 8}, {name: two, team: a, nodes: n-2}]"));
  EXPECT_THAT(policy.reservations[0].nodes, ElementsAre("n-1"));
}

TEST(Reservations, OfGpusTakeLabelledNodesLastAndOnlyIfCleared) {
  const std::string nodes = "[{name: open, gpus: 8}, {name: vault, gpus: 8, data: clinical}]";
  EXPECT_THAT(fitted(reserving(" [{name: r, team: med/x, gpus: 8}]"), nodes).reservations[0].nodes,
              ElementsAre("open"));
  EXPECT_EQ(verdict(reserving(" [{name: r, team: med/x, gpus: 16}]"), nodes), "accepted");
  EXPECT_THAT(verdict(reserving(" [{name: r, team: a, gpus: 16}]"), nodes), HasSubstr("but only 8"));
}

TEST(Reservations, KeepWhatIsLeftOfAClusterThatShrank) {
  const Policy policy = fitted(reserving(" [{name: r, team: a, nodes: [n-1, n-2]}]"));
  EXPECT_THAT(place_reservations(policy, cluster_of("[{name: n-2, gpus: 8}]")).reservations[0].nodes,
              ElementsAre("n-2"));
}

TEST(Warnings, TellOfWhatIsOddButAllowed) {
  const std::string nodes = "[{name: vault, gpus: 8, data: clinical}]";
  const Cluster vault = cluster_of(nodes);
  const Policy odd = fitted(R"(tiers: [urgent]
classes: {batch: {min_runtime: 9h}}
teams:
  a: {limit: [8, {gpus: 4, days: sun}], members: [], data: clinicl, budget: {gpu_hours: 1, weights: {B200: 2}}}
reservations: [{name: r, team: a, nodes: vault, from: 2027-03-01, until: 2027-03-02, days: fri}])",
                            nodes);
  EXPECT_THAT(policy_warnings(odd, &vault, "p.yaml"),
              ElementsAre("p.yaml: tier urgent is granted to no team", HasSubstr("class batch is above"),
                          HasSubstr("p.yaml:4: this limit of team a never counts"), HasSubstr("has no members"),
                          HasSubstr("cleared for 'clinicl'"), HasSubstr("weighs 'B200'"), HasSubstr("never opens"),
                          HasSubstr("is not cleared")));
  EXPECT_THAT(policy_warnings(fitted("teams: {a: {limit: [{gpus: 4, days: sun}, 8]}}"), &vault, "p.yaml"), IsEmpty());
}

}  // namespace
}  // namespace allot
