#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

void take(Lab& lab, const Resources& taken, const std::string& node = "n-1") {
  lab.engine().set_taken(node, taken, lab.now());
  lab.after(0s);
}

TEST(Taken, KeepsAJobWaitingUntilItIsGivenBack) {
  Lab lab{{.teams = {{"a"}}}};
  take(lab, {2_gpus});
  const JobId large = lab.submit("a", 8);
  EXPECT_EQ(lab.reason<reason::CapacityTaken>(large).taken.gpus, 2_gpus);
  EXPECT_FALSE(lab.engine().explain(large, lab.now())->estimate);
  const NodeStatus node = lab.engine().nodes(lab.now()).at(0);
  EXPECT_EQ(node.free, 6_gpus);
  EXPECT_EQ(node.node.taken.gpus, 2_gpus);

  // Nothing is earmarked for it, and it is still told why once the rest is in use.
  EXPECT_EQ(lab.start_of(lab.submit("a", 6, 30min)), 0s);
  EXPECT_EQ(lab.reason<reason::CapacityTaken>(large).node, "n-1");
  take(lab.after(1h), {});
  EXPECT_EQ(lab.start_of(large), 1h);
}

TEST(Taken, IsOneOfTheObstaclesWhereItIsNotTheOnlyOne) {
  Lab lab{{.teams = {{"a"}}}};
  take(lab, {2_gpus});
  lab.submit("a", 6);
  const auto why = lab.reason<reason::NoRoom>(lab.submit("a", 4));
  EXPECT_EQ(why.taken, 2_gpus);
  EXPECT_EQ(why.own_team, 6_gpus);
  EXPECT_EQ(lab.reason<reason::CapacityTaken>(lab.submit("a", 2)).node, "n-1");
}

TEST(Taken, OutlastsARestartAndSendsJobsElsewhere) {
  Lab lab{{.nodes = 2, .teams = {{"a"}}}};
  take(lab, {1_gpus});
  lab.restart();
  EXPECT_EQ(lab.nodes_of(lab.submit("a", 15)), "n-1:7 n-2:8");
  EXPECT_EQ(lab.start_of(lab.submit("a", 1)), for_ever);
}

TEST(Taken, CountsCpusToo) {
  Lab lab{{.teams = {{"a"}}, .cluster = {.nodes = {{.name = "h", .capacity = {8_gpus, 8000, plenty}}}}}};
  take(lab, {.cpus = 6000}, "h");
  EXPECT_EQ(lab.reason<reason::CapacityTaken>(lab.submit("a", 1, 1h, {.resources = {.cpus = 4000}})).taken.cpus, 6000);
}

TEST(Taken, StopsNoRunForAJobThatWouldStillNotFit) {
  Lab lab{{.teams = {{"guest"}, {.path = "owner", .guarantee = always(8)}}}};
  lab.submit("guest", 4);
  take(lab, {1_gpus});
  const JobId owner = lab.submit("owner", 8);
  EXPECT_FALSE(lab.engine().starts_by(owner));
  EXPECT_EQ(lab.after(days{1}).stops(), 0);
}

TEST(Taken, EndsTheYoungestClaimThatCountedOnIt) {
  Lab lab{{.teams = {{"guest"}, {.path = "owner", .guarantee = always(8)}}, .stop_cost = 1min}};
  lab.submit("guest", 6);
  const JobId older = lab.after(2h).submit("owner", 4);
  const JobId younger = lab.submit("owner", 4);
  ASSERT_EQ(lab.engine().claims().size(), 2);
  take(lab.after(10s), {2_gpus});
  EXPECT_THAT(lab.engine().claims(), ElementsAre(testing::Field(&Claim::run, testing::Field(&Run::job, older))));
  EXPECT_EQ(lab.after(10min).start_of(older), 2h + 1min);
  EXPECT_THAT(lab.runs_of(younger), IsEmpty());
}

TEST(Taken, WakesTheEngineOnlyWhenItChanges) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 8);
  lab.submit("a", 8);
  const Time wake = lab.engine().decide(lab.now()).wake;
  lab.engine().set_taken("n-1", {}, wake + 1h);
  lab.engine().set_taken("gone", {1_gpus}, wake + 1h);
  EXPECT_EQ(lab.engine().decide(lab.now()).wake, wake);
}

}  // namespace
}  // namespace allot::lab
