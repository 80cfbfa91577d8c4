#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::HasSubstr;

Node plain_node(std::string name, int gpus, std::string rack = "") {
  return {.name = std::move(name), .capacity = {Gpus{gpus}, 32 * one, 512}, .rack = std::move(rack)};
}

TEST(Placement, FillsTheFullestNodeThatFits) {
  Lab lab{{.nodes = 3, .teams = {{"a"}}}};
  lab.submit("a", 4);
  lab.submit("a", 6);
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 2)), "n-2:2");
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 12)), "n-1:4 n-3:8");
}

TEST(Placement, NeverSplitsAJobThatOneNodeCouldHold) {
  Lab lab{{.nodes = 2, .teams = {{"a"}}}};
  lab.submit_many(2, "a", 5);
  EXPECT_EQ(lab.start_of(lab.submit("a", 6)), for_ever);
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 6, for_ever, {.nodes = 2})), "n-1:3 n-2:3");
}

TEST(Placement, TakesTheLargestNodesOfAMixedPoolFirst) {
  Lab lab{{.teams = {{"a"}}, .cluster = {{plain_node("s", 2), plain_node("m", 4), plain_node("l", 8)}}}};
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 10)), "s:2 l:8");
}

TEST(Placement, TakesTheSmallestRackThatIsEnoughAndThenTheFewest) {
  Lab lab{{.teams = {{"a"}},
           .cluster = {{plain_node("a1", 8, "a"), plain_node("b1", 8, "b"), plain_node("b2", 8, "b"),
                        plain_node("b3", 8, "b"), plain_node("c1", 8, "c"), plain_node("c2", 8, "c"),
                        plain_node("d1", 8, "d")}}}};
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 16)), "c1:8 c2:8");
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 32)), "a1:8 b1:8 b2:8 b3:8");
}

TEST(Placement, StartsAJobWithoutGpusOnAFullNode) {
  Lab lab{{.teams = {{"a"}}, .cluster = {{plain_node("n", 8)}}}};
  lab.submit("a", 8);
  EXPECT_EQ(lab.start_of(lab.submit("a", 0, 1h, {.resources = {.cpus = 20 * one}})), 0s);
  const JobId second = lab.submit("a", 0, 1h, {.resources = {.cpus = 20 * one}});
  EXPECT_TRUE(lab.reason<reason::NoRoom>(second).short_of_cpus_or_memory);
  EXPECT_EQ(lab.after(2h).start_of(second), 1h);
}

Cluster two_pools() {
  Cluster cluster{{plain_node("old", 8), plain_node("new", 8)}};
  cluster.nodes[0].pool = cluster.nodes[0].model = "A100";
  cluster.nodes[1].pool = cluster.nodes[1].model = "H100";
  return cluster;
}

TEST(Pools, AJobGetsItsFirstChoiceWhileThatIsFree) {
  Lab lab{{.teams = {{"a"}}, .cluster = two_pools()}};
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 8, 1h, {.pools = {"H100", "A100"}})), "new:8");
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 8, 1h, {.pools = {"H100", "A100"}})), "old:8");
  EXPECT_EQ(lab.nodes_of(lab.after(1h).submit("a", 8, 1h, {.gpu_models = {"H100", "A100"}})), "new:8");
}

TEST(Pools, NothingIsStoppedInOneWhileAnotherIsFree) {
  Lab lab{{.teams = {{"a"}}, .cluster = two_pools()}};
  lab.submit("a", 8, for_ever, {.tier = "best-effort"});
  EXPECT_EQ(lab.nodes_of(lab.after(1min).submit("a", 8)), "new:8");
  EXPECT_EQ(lab.stops(), 0);
}

TEST(Pools, AJobThatPrefersALaterPoolKeepsItsPlaceInTheFirst) {
  Lab lab{{.teams = {{"a"}}, .cluster = two_pools()}};
  lab.submit_many(2, "a", 8, 30min);
  const auto first = lab.submit_many(2, "a", 8, 1h, {.priority = 1, .pools = {"H100", "A100"}});
  const JobId last = lab.submit("a", 8, 1h, {.pools = {"A100"}});
  lab.after(3h);
  EXPECT_EQ(lab.nodes_of(first[0]), "new:8");
  EXPECT_EQ(lab.start_of(first[1]), 30min);
  EXPECT_EQ(lab.start_of(last), 90min);
}

TEST(Pools, BestEffortWorkInOneGivesWayBeforeChargedWorkInAnother) {
  Lab lab{{.teams = {{"a"}}, .cluster = two_pools()}};
  lab.submit("a", 8);
  lab.submit("a", 8, for_ever, {.tier = "best-effort"});
  EXPECT_EQ(lab.nodes_of(lab.after(2h).submit("a", 8, 1h, {.priority = 1})), "new:8");
}

TEST(Pools, AJobHasAnEarmarkInOnlyOne) {
  Lab lab{{.teams = {{"a"}}, .cluster = two_pools()}};
  lab.submit("a", 4, for_ever, {.pools = {"A100"}});
  lab.submit("a", 4, for_ever, {.pools = {"H100"}});
  lab.submit("a", 8, 1h, {.priority = 1});
  EXPECT_EQ(lab.start_of(lab.submit("a", 4, 1h, {.min_runtime = 8h})), 0s);
}

TEST(Admission, NamesWhatCouldNeverBeMet) {
  const Lab lab{{.teams = {{"a"}, {.path = "b", .limit = always(4), .teams = {{"b/x"}}}}, .cluster = two_pools()}};
  EXPECT_THAT(lab.verdict("a", 16), HasSubstr("asks for 16 GPUs, and the nodes that it may use have 8 in one pool"));
  EXPECT_THAT(lab.verdict("a", 1, {.gpu_models = {"H200"}}), HasSubstr("did you mean 'H100'?"));
  EXPECT_THAT(lab.verdict("a", 1, {.pools = {"x"}}), HasSubstr("no pool 'x'"));
  EXPECT_THAT(lab.verdict("a", 1, {.resources = {.cpus = 33 * one}}), HasSubstr("33 CPUs"));
  EXPECT_THAT(lab.verdict("a", 1, {.resources = {.memory = 513}}), HasSubstr("memory"));
  EXPECT_THAT(lab.verdict("a", 4, {.nodes = 2}), HasSubstr("not 2 nodes with 2 GPUs each"));
  EXPECT_THAT(lab.verdict("a", 3, {.nodes = 2}), HasSubstr("divided equally"));
  EXPECT_THAT(lab.verdict("b/x", 5), HasSubstr("team b may use at most 4"));
  EXPECT_THAT(lab.verdict("a", 1, {.preemptible = false}), HasSubstr("no such guarantee"));
  EXPECT_EQ(lab.verdict("b/x", 4), "admitted");
}

TEST(Admission, SaysHowMuchTheLargestNodeHas) {
  constexpr Bytes gib = Bytes{1} << 30U;
  const auto node = [](const char* name, int gpus, int cpus, Bytes memory) {
    return Node{.name = name, .capacity = {Gpus{gpus}, cpus * one, memory}, .gpu_memory = 80 * gib};
  };
  const Lab lab{
      {.teams = {{"a"}},
       .cluster = {{node("s", 8, 32, 256 * gib), node("l", 8, 64, 512 * gib), node("c", 0, 128, 2048 * gib)}}}};
  EXPECT_EQ(lab.verdict("a", 1, {.resources = {.cpus = 65 * one}}),
            "it asks for 65 CPUs, and the largest node that suits it has 64");
  EXPECT_EQ(lab.verdict("a", 0, {.resources = {.cpus = 200 * one}}),
            "it asks for 200 CPUs, and the largest node that suits it has 128");
  EXPECT_EQ(lab.verdict("a", 1, {.resources = {.memory = 600 * gib}}),
            "it asks for 600GiB of memory, and the largest node that suits it has 512GiB");
  EXPECT_EQ(lab.verdict("a", 16, {.resources = {.cpus = 160 * one}}),
            "it asks for 160 CPUs (80 on one node), and the largest node that suits it has 64");
  EXPECT_EQ(lab.verdict("a", 16, {.resources = {.cpus = 100 * one}, .nodes = 2}),
            "it asks for 100 CPUs (50 on one node), and too few of the nodes that it may use have that much");
  EXPECT_EQ(lab.verdict("a", 1, {.gpu_memory = 96 * gib}),
            "it asks for GPUs with 96GiB of memory, and the largest that it may use has 80GiB");
}

TEST(Admission, NamesWhatThePolicyDoesNotAllow) {
  const Lab lab{{.teams = {{.path = "lab", .members = {{"ada"}}, .managers = {"lin"}, .teams = {{"lab/nlp"}}}},
                 .policy = {.tiers = {"production"}}}};
  EXPECT_THAT(lab.verdict("lab/npl", 1), HasSubstr("did you mean 'lab/nlp'?"));
  EXPECT_THAT(lab.verdict("lab", 1), HasSubstr("jobs belong to those: lab/nlp"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.user = "eve"}), HasSubstr("eve is not a member of team lab"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.tier = "production"}), HasSubstr("not been granted"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.tier = "prod"}), HasSubstr("no tier 'prod'"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.data = "clinical"}), HasSubstr("not cleared"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.min_runtime = 9h}), HasSubstr("9h is more than the 8h"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.grace = 3min}), HasSubstr("3m is more than the policy's 2m"));
  EXPECT_THAT(lab.verdict("lab/nlp", 1, {.tier = "best-effort", .preemptible = false}),
              HasSubstr("must be preemptible"));
  EXPECT_EQ(lab.verdict("lab/nlp", 1, {.user = "ada"}), "admitted");
  EXPECT_EQ(lab.verdict("lab/nlp", 1, {.user = "lin"}), "admitted");
}

}  // namespace
}  // namespace allot::lab
