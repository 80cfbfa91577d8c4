// Who may preempt a replica, and whom a replica may preempt.

#include <gtest/gtest.h>

#include "services/scaler_harness.hpp"

namespace allot::lab {
namespace {

Rig unguaranteed() {
  return {.teams = {{.path = "web"}, {.path = "lab", .share = 100 * one, .tiers = {{"urgent"}}}},
          .policy = {.express = Express{}, .tiers = {"urgent"}}};
}

TEST(Replicas, GiveWayToNoShareTierOrExpressJob) {
  ScalerHarness harness{unguaranteed()};
  harness.demand(8).after(days{1});
  harness.submit("lab", 1);
  harness.submit("lab", 1, {.tier = "urgent"});
  harness.submit("lab", 1, {.min_runtime = 5min});
  harness.submit("web", 1, {.priority = 1000});
  harness.after(days{1});
  EXPECT_EQ(harness.replicas_that(Outcome::running), 8);
  EXPECT_EQ(harness.replicas().size(), 8);
}

TEST(Replicas, BeyondTheGuaranteeWaitForAMinimumRuntimeAndThenGoFirst) {
  ScalerHarness harness{unguaranteed(), {chat(8)}};
  const JobId training = harness.submit("lab", 8, {.min_runtime = 3h});
  harness.demand(1);
  harness.submit("lab", 8);
  harness.submit("lab", 8, {.min_runtime = 5min});
  harness.after(4h);
  EXPECT_EQ(harness.runs_of(training).at(0).outcome, Outcome::preempted);
  EXPECT_EQ(harness.replicas().at(0).start, at(3h));
}

TEST(Replicas, WithinTheGuaranteeReclaimAsAnyJobDoes) {
  ScalerHarness harness{{.teams = {{.path = "web", .guarantee = always(8)}, {.path = "lab"}}}};
  harness.submit("lab", 8, {.min_runtime = 8h});
  harness.after(3min).demand(1).after(1h);
  EXPECT_EQ(harness.replicas().at(0).start, at(10min));
}

TEST(Replicas, TakeGpusThatAreEarmarkedForTraining) {
  ScalerHarness harness{{.teams = {{.path = "web"}, {.path = "lab"}}}};
  harness.submit("lab", 4, {.min_runtime = 2h});
  harness.submit("lab", 8, {.priority = 1});
  harness.after(1min).demand(2).after(days{1});
  EXPECT_EQ(harness.replicas().at(1).start, at(1min));
  EXPECT_EQ(harness.replicas_that(Outcome::running), 2);
}

TEST(Replicas, StopNoRunThatIsWithinItsGuarantee) {
  ScalerHarness harness{{.teams = {{.path = "web"}, {.path = "lab", .guarantee = always(8)}}}};
  harness.submit("lab", 8);
  EXPECT_EQ(harness.demand(1).after(days{1}).status().waiting, 1);
}

TEST(Replicas, ThatBorrowGiveWayToAGuarantee) {
  ScalerHarness harness{{.teams = {{.path = "web", .guarantee = always(5)}, {.path = "lab", .guarantee = always(3)}}}};
  harness.demand(8).after(1min);
  const JobId owner = harness.submit("lab", 3);
  harness.submit("lab", 1);
  harness.after(days{1});
  EXPECT_EQ(harness.runs_of(owner).at(0).start, at(10min));
  EXPECT_EQ(harness.status().serving, 5);
  EXPECT_EQ(harness.status().waiting, 3);
}

TEST(Replicas, AreCoveredByTheGuaranteeBeforeTheirTeamsOlderTraining) {
  ScalerHarness harness{{.teams = {{.path = "web", .guarantee = always(4)}, {.path = "lab", .guarantee = always(4)}}}};
  harness.demand(4).after(1h);
  const JobId training = harness.submit("web", 4, {.min_runtime = 8h});
  harness.submit("lab", 4);
  harness.after(1h);
  EXPECT_EQ(harness.runs_of(training).at(0).outcome, Outcome::reclaimed);
  EXPECT_EQ(harness.replicas_that(Outcome::running), 4);
}

TEST(Replicas, StartAndGoOnWhateverTheBudget) {
  for (const WhenSpent then : {WhenSpent::wait, WhenSpent::best_effort}) {
    ScalerHarness harness{{.teams = {{.path = "web", .budget = Budget{.amount = 1h, .then = then}}, {.path = "lab"}}}};
    harness.demand(2).after(5h).demand(8).after(10min).submit("lab", 8);
    EXPECT_EQ(harness.after(5h).status().serving, 8);
    EXPECT_EQ(harness.replicas().size(), 8);
    EXPECT_EQ(harness.engine().teams(harness.now()).at(0).best_effort, 0_gpus);
  }
}

TEST(Replicas, KeepToALimitAndAreTheLastToGoWhenItFalls) {
  const Amount limit{{.gpus = 6_gpus, .when = {.until = at(5h)}}, {.gpus = 3_gpus}};
  ScalerHarness harness{{.teams = {{.path = "web", .limit = limit}}}};
  const JobId training = harness.submit("web", 3);
  harness.demand(3).after(6h);
  EXPECT_EQ(harness.runs_of(training).at(0).outcome, Outcome::limit);
  EXPECT_EQ(harness.demand(5).after(1h).status().serving, 3);
}

TEST(Replicas, HaveNoTimeLimitIdleTimeoutOrCheckOfMembers) {
  Rig rig{.teams = {{.path = "web", .members = std::vector<std::string>{"ada"}}}};
  rig.policy.classes.fill({.time_limit = 1h, .idle_timeout = 30min, .preemptible = false});
  ScalerHarness harness{rig, {chat(1, {.user = "daemon", .job_class = WorkloadClass::serving})}};
  harness.demand(1).engine().set_idle(harness.replicas().at(0).id, harness.now(), harness.now());
  EXPECT_EQ(harness.after(days{1}).replicas().at(0).outcome, Outcome::running);
}

}  // namespace
}  // namespace allot::lab
