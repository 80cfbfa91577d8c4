#include <gmock/gmock.h>

#include "engine/lab.hpp"
#include "engine/placement/catalogue.hpp"
#include "engine/plan/pool_snapshot.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Node node(std::string name, int gpus, Labels labels = {}, std::string rack = "") {
  return {.name = std::move(name),
          .capacity = {Gpus{gpus}, 32'000, plenty, 10},
          .rack = std::move(rack),
          .labels = std::move(labels)};
}

Lab lab_of(std::vector<Node> nodes, std::vector<Team> teams = {{"a"}}) {
  return Lab{{.nodes = 0, .teams = std::move(teams), .cluster = {.nodes = std::move(nodes)}, .stop_cost = 1min}};
}

std::vector<Team> guest_and_owner(int gpus) { return {{"guest"}, {.path = "owner", .guarantee = always(gpus)}}; }

NodeChoice where(const std::string& label, const std::string& value) {
  const LabelTest test{.label = label, .values = {value}};
  return {.rules = {{label + "=" + value, {{test}}}}};
}

NodeChoice on(const std::string& name) { return where("", name); }

Members pods(int count, int gpus, int cpus = 1, NodeChoice choice = {}) {
  return {count, {Gpus{gpus}, cpus * one, 0, 1}, std::move(choice)};
}

JobRequest gang(std::vector<Members> members, JobRequest request = {}) {
  for (const Members& kind : members) request.resources += kind.count * kind.each;
  request.members = std::move(members);
  return request;
}

int gpus_of(const JobRequest& request) { return static_cast<int>(request.resources.gpus.count()); }

JobId submit(Lab& lab, const JobRequest& request, const std::string& team = "a") {
  return lab.submit(team, gpus_of(request), for_ever, request);
}

std::string verdict(const Lab& lab, const JobRequest& request) { return lab.verdict("a", gpus_of(request), request); }

/// "x:2+1 y:1+0", by kind.
std::string seats(const Lab& lab, JobId job) {
  std::string text;
  const std::vector<allot::Run> runs = lab.runs_of(job);
  for (const Part& part : runs.empty() ? std::vector<Part>{} : runs.back().parts) {
    text += (text.empty() ? "" : " ") + part.node;
    char joint = ':';
    for (const int count : part.members) text += std::exchange(joint, '+') + std::to_string(count);
  }
  return text;
}

TEST(NodeChoice, KeepsAJobToTheNodesThatItAllowsAndTolerates) {
  Node tainted = node("t", 8, {{"net", "ib"}});
  tainted.taints = {{"team", "x", "NoSchedule"}};
  Lab lab = lab_of({tainted, node("plain", 8), node("ib", 8, {{"net", "ib"}})});
  JobRequest request{.choice = where("net", "ib")};
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 8, for_ever, request)), "ib:8");
  EXPECT_EQ(lab.reason<reason::NoRoom>(lab.submit("a", 8, for_ever, request)).free, 0_gpus);
  EXPECT_THAT(lab.verdict("a", 16, request), HasSubstr("the taint team=x:NoSchedule, which it does not tolerate"));
  request.choice.tolerations = {{.key = "team"}};
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 8, for_ever, request)), "t:8");
  EXPECT_EQ(lab.verdict("a", 24, request), "it does not fit on the nodes that meet net=ib");
  EXPECT_EQ(lab.verdict("a", 1, {.choice = where("net", "roce")}), "no node meets net=roce");
}

TEST(Pods, FillANodeAsGpusDo) {
  Lab lab = lab_of({node("x", 8), node("y", 8)});
  const JobId wide = lab.submit("a", 9, for_ever, {.resources = {.pods = 1}});
  const allot::Run run = lab.runs_of(wide).at(0);
  for (const Part& part : run.parts) EXPECT_EQ(part.resources.pods, 1);
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(18, 0)}))), "x:9 y:9");
  EXPECT_EQ(lab.start_of(submit(lab, gang({pods(1, 1)}))), for_ever);
  EXPECT_THAT(verdict(lab, gang({pods(21, 0)})), HasSubstr("no room for 21 pods"));
}

TEST(Gang, OfOneIsNeverDivided) {
  Lab lab = lab_of({node("x", 8), node("y", 8)});
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(1, 2)}))), "x:1");
  EXPECT_THAT(verdict(lab, gang({pods(1, 9)})), HasSubstr("needs 9 GPUs on one node"));
  EXPECT_THAT(verdict(lab, gang({pods(3, 5)})), HasSubstr("its members do not all fit"));
  EXPECT_THAT(verdict(lab, gang({pods(3, 1)}, {.nodes = 3})), HasSubstr("not 3 nodes that can each take one"));
  EXPECT_THAT(verdict(lab, gang({pods(3, 1)}, {.nodes = 2})), HasSubstr("3 members cannot lie one on each of 2"));
  EXPECT_THAT(lab.verdict("a", 4, gang({pods(3, 1)})), HasSubstr("the sum of what its members need"));
}

TEST(Gang, SharesTheFullestNodesAndStartsWholeOrNotAtAll) {
  Lab lab = lab_of({node("x", 8), node("y", 8), node("z", 8)});
  lab.submit("a", 4, 1h, {.choice = on("z")});
  const JobId first = submit(lab, gang({pods(1, 0), pods(3, 2)}));
  EXPECT_EQ(seats(lab, first), "x:0+1 z:1+2");
  EXPECT_EQ(lab.runs_of(first).at(0).parts.at(1).resources, (Resources{4_gpus, 3000, 0, 3}));
  const JobId second = submit(lab, gang({pods(4, 4)}));
  EXPECT_THAT(lab.engine().explain(second, lab.now()).value().advice, IsEmpty());
  lab.after(10min).restart();
  EXPECT_EQ(lab.after(2h).start_of(second), 1h);
  EXPECT_EQ(seats(lab, second), "x:1 y:2 z:1");
}

TEST(Gang, LeavesRoomForItsChoosierMembers) {
  Lab lab = lab_of(
      {node("x", 8, {{"disk", "big"}}), node("y", 8, {{"disk", "big"}, {"net", "ib"}}), node("z", 8, {{"net", "ib"}})});
  lab.submit("a", 1, for_ever, {.choice = on("x")});
  const JobRequest request = gang({pods(1, 8, 1, where("net", "ib")), pods(1, 8, 1, where("disk", "big"))});
  EXPECT_EQ(seats(lab, submit(lab, request)), "y:0+1 z:1+0");
}

TEST(Gang, TurnsBackWhereTheLargestFirstLeadsNowhere) {
  Lab lab = lab_of({node("x", 7), node("y", 7)});
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(2, 3), pods(4, 2)}))), "x:1+2 y:1+2");
}

TEST(Gang, WithNodesHasOneMemberOnEach) {
  Lab lab = lab_of({node("x", 8), node("y", 8), node("z", 8)});
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(2, 1), pods(1, 0, 1, on("x"))}, {.nodes = 3}))), "x:0+1 y:1+0 z:1+0");
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(2, 1)}, {.nodes = 2}))), "y:1 z:1");
}

TEST(Gang, TakesTheFewestRacks) {
  Lab lab = lab_of({node("v", 8, {}, "r1"), node("w", 8, {}, "r2"), node("x", 8, {}, "r2"), node("y", 8, {}, "r3"),
                    node("z", 8, {}, "r3")});
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(3, 4)}))), "w:2 x:1");
  EXPECT_EQ(seats(lab, submit(lab, gang({pods(2, 8), pods(1, 0)}))), "y:1+1 z:1+0");
}

TEST(Gang, PutsALauncherOnANodeWithoutGpusWhateverItsPoolAndModel) {
  Node cpus = node("cpus", 0);
  cpus.pool = "general";
  Node gpus = node("gpus", 8);
  gpus.model = "H100";
  gpus.taints = {{.key = "gpu"}};
  Lab lab = lab_of({cpus, gpus});
  const JobId job = submit(lab, gang({pods(1, 0), pods(2, 4, 1, {.tolerations = {{}}})}, {.gpu_models = {"H100"}}));
  EXPECT_EQ(seats(lab, job), "cpus:1+0 gpus:0+2");
  EXPECT_EQ(lab.runs_of(job).at(0).pool, "default");
}

TEST(Gang, ReclaimsForEachKindAndNoMore) {
  Lab lab = lab_of({node("x", 8), node("y", 8), node("head", 0)}, guest_and_owner(16));
  const std::vector<JobId> small = lab.submit_many(8, "guest", 2);
  const JobId busy = submit(lab, gang({pods(1, 0, 32, on("head"))}), "guest");
  const JobId owner = submit(lab.after(1min), gang({pods(3, 2), pods(1, 0, 4, on("head"))}), "owner");
  EXPECT_TRUE(lab.reason<reason::MinimumRuntimes>(owner).earmarked);
  lab.after(9min + 30s).restart();
  EXPECT_EQ(lab.after(5min).start_of(owner), 11min);
  EXPECT_EQ(lab.stops(), 4);
  EXPECT_THAT(lab.outcomes(busy), ElementsAre(Outcome::reclaimed));
  EXPECT_THAT(seats(lab, owner), HasSubstr("head:0+1"));
}

TEST(Gang, ClearsANodeSoThatOneMemberCanMakeWayForAnother) {
  Lab lab = lab_of(
      {node("x", 8, {{"disk", "big"}}), node("y", 8, {{"disk", "big"}, {"net", "ib"}}), node("z", 8, {{"net", "ib"}})},
      guest_and_owner(24));
  lab.submit("owner", 8, for_ever, {.choice = on("x")});
  lab.submit("guest", 8, for_ever, {.choice = on("z")});
  const JobRequest request = gang({pods(1, 8, 1, where("net", "ib")), pods(1, 8, 1, where("disk", "big"))});
  const JobId owner = submit(lab.after(2h), request, "owner");
  EXPECT_EQ(seats(lab.after(1min), owner), "y:0+1 z:1+0");
}

TEST(Gang, ShowsAPlanItsGpusNodeByNode) {
  Lab lab = lab_of({node("x", 8), node("y", 8), node("z", 8), node("head", 0)});
  lab.submit("a", 24);
  submit(lab, gang({pods(3, 5), pods(1, 0, 1, on("head"))}));
  const PoolSnapshot::Waiting waiting = lab.engine().snapshot("default", 8, lab.now()).waiting.at(0);
  EXPECT_THAT(waiting.sizes, ElementsAre(5_gpus, 5_gpus, 5_gpus));
  EXPECT_EQ(waiting.nodes.size(), 3);
  EXPECT_FALSE(waiting.held_up);
}

TEST(Catalogue, SharesWhatIsInUseAndForgetsTheRest) {
  const engine::Layout layout{{}, Cluster{{node("x", 8)}}};
  engine::Catalogue catalogue;
  const engine::ChoicesIndex kept = catalogue.find(layout, gang({pods(2, 1)}));
  catalogue.book(kept, engine::Side::in);
  for (int job = 0; job < 5000; ++job) {
    catalogue.tidy();
    ASSERT_NE(catalogue.find(layout, {.choice = on(std::to_string(job))}), kept);
  }
  EXPECT_LT(catalogue.size(), 1100);
  EXPECT_EQ(catalogue.find(layout, gang({pods(2, 1)}, {.name = "other"})), kept);
  EXPECT_EQ(catalogue.find(layout, {.resources = {2_gpus, 1000, 5}}), catalogue.find(layout, {.resources = {2_gpus}}));
}

}  // namespace
}  // namespace allot::lab
