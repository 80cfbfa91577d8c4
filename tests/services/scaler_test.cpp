#include <gmock/gmock.h>

#include "model/errors.hpp"
#include "services/scaler_harness.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Rig web_and_lab(int nodes, int guarantee) {
  return {.nodes = nodes, .teams = {{.path = "web", .guarantee = always(guarantee)}, {.path = "lab"}}};
}

double office_hours(Duration time) { return time % days{1} >= 9h && time % days{1} < 17h ? 8 : 0; }

TEST(Scaler, FollowsDemandBetweenTheFewestAndTheMostReplicas) {
  Service service = chat();
  service.min_replicas = 2;
  service.max_replicas = 6;
  service.per_replica = 50;
  ScalerHarness harness{web_and_lab(1, 8), {service}};
  EXPECT_EQ(harness.after(0s).status().warming, 2);
  EXPECT_EQ(harness.demand(151).after(9min).status().warming, 4);
  EXPECT_EQ(harness.after(1min).status().serving, 4);
  EXPECT_EQ(harness.demand(351).status().wanted, 6);
  EXPECT_EQ(harness.demand(0).after(6h).status().serving, 2);
  EXPECT_EQ(harness.replicas_that(Outcome::scaled), 4);
  EXPECT_EQ(harness.engine().find(harness.replicas().back().job), nullptr) << "a replica ends with its run";
}

TEST(Scaler, LetsAReplicaGoWhenItHasNotBeenNeededForALeadTime) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(5).after(2min).demand(1);
  EXPECT_EQ(harness.after(22min - 1s).status().serving, 5);
  EXPECT_EQ(harness.after(1s).status().serving, 1);
}

TEST(Scaler, DoesNotFlapWithADemandThatDoes) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.follow([](Duration time) { return time / 1min % 7 == 0 ? 5.5 : 2; }).after(12h);
  EXPECT_EQ(harness.status().serving, harness.status().wanted);
  EXPECT_GE(harness.status().serving, 6);
  EXPECT_LE(harness.replicas().size(), 12);
}

TEST(Scaler, LendsTheNightAndIsWarmByMorning) {
  ScalerHarness harness{web_and_lab(1, 8)};
  const JobId training = harness.submit("lab", 8, {.min_runtime = 8h});
  harness.follow(office_hours).after(days{2} + 8h);
  EXPECT_NE(harness.engine().run_of(training), nullptr);
  EXPECT_EQ(harness.after(1h - 1s).status().serving, 8);
}

TEST(Scaler, AsksEarlierForGpusThatItHasToBorrow) {
  ScalerHarness harness{web_and_lab(1, 0)};
  harness.follow(office_hours).after(days{2} + 7h + 40min);
  ASSERT_EQ(harness.status().wanted, 0);
  const JobId training = harness.submit("lab", 8);
  EXPECT_EQ(harness.after(80min - 1s).status().serving, 8);
  EXPECT_EQ(harness.runs_of(training).at(0).stop, at(days{2} + 8h + 40min)) << "at the end of its minimum";
}

TEST(Scaler, LendsATroughOnlyToRunsThatAreGoneOrCanBeStoppedByMorning) {
  ScalerHarness harness{web_and_lab(1, 0)};
  harness.follow(office_hours).after(days{2} + 1h);
  ASSERT_EQ(harness.status().wanted, 0);
  const JobId open_ended = harness.submit("lab", 4, {.checkpoints = false});
  const JobId brief = harness.submit("lab", 4, {.time_limit = 3h, .checkpoints = false});
  EXPECT_EQ(std::get<reason::NotLent>(harness.engine().reason(open_ended).value()).team, "web");
  EXPECT_NE(harness.engine().run_of(brief), nullptr);
  EXPECT_EQ(harness.after(8h - 1s).status().serving, 8);
}

TEST(Scaler, GivesThePlanAnOutlook) {
  ScalerHarness harness{web_and_lab(1, 8)};
  const std::vector<int> replicas =
      harness.follow(office_hours).after(days{2} + 6h).scaler().outlooks(harness.now(), 1h, 4).at(0).replicas;
  EXPECT_THAT(replicas, ElementsAre(0, 0, testing::Ge(8), testing::Ge(8)));
}

TEST(Scaler, FreesAWholeNodeWhenItCan) {
  ScalerHarness harness{web_and_lab(2, 16)};
  const JobId passing = harness.submit("lab", 6);
  harness.demand(10).after(1min);
  harness.end(harness.runs_of(passing).at(0).id, Exit::succeeded);
  const JobId wide = harness.submit("lab", 8);
  harness.demand(8).after(22min);
  EXPECT_EQ(harness.runs_of(wide).size(), 1) << "the two oldest replicas were alone on n-1";
}

TEST(Scaler, DropsWaitingAndWarmingReplicasBeforeServingOnes) {
  Service slow = chat();
  slow.warm_up = 1min;
  ScalerHarness harness{web_and_lab(1, 8), {slow}};
  harness.demand(12).after(1min);
  EXPECT_EQ(harness.status().waiting, 4);
  harness.fewest_serving();
  harness.demand(8).after(13min);
  EXPECT_EQ(harness.status().waiting, 0);
  EXPECT_EQ(harness.fewest_serving(), 8);
}

TEST(QuietSignal, LeavesTheServiceWhatItHasAndReplacesWhatItLoses) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(4).after(10min).demand(std::nullopt).after(days{1});
  EXPECT_TRUE(harness.status().quiet);
  harness.end(harness.replicas().at(0).id, Exit::node_failed);
  harness.after(0s).restart();
  EXPECT_EQ(harness.after(days{1}).status().serving, 4);
  EXPECT_EQ(harness.replicas().size(), 5);
  EXPECT_FALSE(harness.demand(4).status().quiet);
}

TEST(Drain, FindsAReplacementWarmBeforeItTakesAReplica) {
  ScalerHarness harness{web_and_lab(2, 8)};
  harness.demand(3).after(2h).fewest_serving();
  harness.outage({{"n-1"}, OutageKind::drain, harness.now()});
  EXPECT_EQ(harness.status().leaving, 3);
  harness.after(10min);
  EXPECT_TRUE(harness.engine().nodes(harness.now()).at(0).holders.empty());
  EXPECT_EQ(harness.fewest_serving(), 3);
}

TEST(Drain, TakesAReplicaThatHasNoReplacementAfterTheLongestMinimum) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(1).after(1h).outage({{"n-1"}, OutageKind::drain, at(1h)}).after(days{1});
  EXPECT_EQ(harness.replicas().at(0).stop, at(9h));
  EXPECT_EQ(harness.replicas().at(0).outcome, Outcome::drained);
  EXPECT_EQ(harness.status().waiting, 1);
}

TEST(Maintenance, FindsReplicasMovedEvenIfTrainingHadToMakeRoom) {
  ScalerHarness harness{web_and_lab(2, 8)};
  harness.demand(3).outage({{"n-1"}, OutageKind::maintenance, at(5h), at(6h)}).after(4h + 35min).fewest_serving();
  harness.submit("lab", 8);
  harness.after(2h);
  EXPECT_EQ(harness.fewest_serving(), 3);
  EXPECT_EQ(harness.replicas_that(Outcome::scaled), 3);
  EXPECT_EQ(harness.replicas().size(), 6);
}

TEST(Reservation, OfAnotherTeamFindsReplicasMoved) {
  Rig rig = web_and_lab(2, 8);
  rig.policy.reservations = {{.name = "demo", .team = "lab", .nodes = {"n-1"}, .when = {.from = at(3h)}}};
  ScalerHarness harness{rig};
  harness.demand(2).after(1h).fewest_serving();
  EXPECT_EQ(harness.after(3h).fewest_serving(), 2);
  EXPECT_EQ(harness.replicas().back().parts.at(0).node, "n-2");
}

TEST(Reservation, FindsReplicasMovedFromTheNodeThatReplacesAFailedOne) {
  Rig rig = web_and_lab(0, 8);
  rig.policy.reservations = {
      {.name = "demo", .team = "lab", .nodes = {"n-2"}, .gpus = 8_gpus, .when = {.from = at(3h)}}};
  rig.cluster.nodes = {{.name = "n-1", .capacity = {8_gpus, plenty, plenty}},
                       {.name = "n-2", .capacity = {8_gpus, plenty, plenty}},
                       {.name = "small", .capacity = {4_gpus, plenty, plenty}}};
  ScalerHarness harness{rig, {chat(4)}};
  const JobId passing = harness.submit("lab", 4);
  harness.demand(1).after(1h).fewest_serving();
  ASSERT_EQ(harness.replicas().back().parts.at(0).node, "n-1");
  harness.end(harness.runs_of(passing).at(0).id, Exit::succeeded);
  harness.outage({{"n-2"}, OutageKind::failure, harness.now()});
  EXPECT_EQ(harness.after(3h).fewest_serving(), 1);
  EXPECT_EQ(harness.replicas_that(Outcome::scaled), 1);
  EXPECT_EQ(harness.replicas().back().parts.at(0).node, "small");
}

TEST(Crashes, AreFollowedByLongerAndLongerWaitsUntilAReplicaLasts) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(1);
  const auto crash = [&] {
    harness.end(harness.replicas().back().id, Exit::failed);
    const Time crashed = harness.now();
    return harness.after(6min).replicas().back().start - crashed;
  };
  std::vector<Duration> waits(11);
  std::ranges::generate(waits, crash);
  EXPECT_THAT(waits, ElementsAre(1s, 2s, 4s, 8s, 16s, 32s, 64s, 128s, 256s, 5min, 5min));
  EXPECT_EQ(harness.status().crashes, 11);
  harness.after(20min);
  EXPECT_EQ(crash(), 1s);
}

TEST(Crashes, OfManyAtOnceCountAsOneAndHoldBackNoOthers) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(4).after(1min);
  for (const allot::Run& run : harness.replicas()) harness.end(run.id, Exit::succeeded);
  EXPECT_EQ(harness.demand(6).status().warming, 2);
  EXPECT_EQ(harness.after(1s).status().warming, 6);
}

TEST(Restart, KeepsTheReplicasAndTheForecast) {
  ScalerHarness harness{web_and_lab(1, 8)};
  const ServiceStatus before = harness.follow(office_hours).after(days{1} + 8h + 50min).status();
  const std::size_t started = harness.replicas().size();
  harness.restart();
  EXPECT_EQ(harness.status().forecast, before.forecast);
  EXPECT_EQ(harness.status().wanted, before.wanted);
  EXPECT_EQ(harness.replicas().size(), started);
}

TEST(NewPolicy, WithoutTheServiceStopsItsReplicas) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(9).after(1min).restart([](Policy& policy) { policy.services.clear(); });
  EXPECT_EQ(harness.replicas_that(Outcome::scaled), 8);
  EXPECT_EQ(harness.replicas().size(), 8) << "the ninth was withdrawn";
}

TEST(NewPolicy, WithLargerReplicasReplacesThemWithoutAGap) {
  ScalerHarness harness{web_and_lab(1, 8)};
  harness.demand(2).after(1h).fewest_serving();
  harness.restart([](Policy& policy) { policy.services = {chat(2)}; });
  EXPECT_EQ(harness.after(10min).fewest_serving(), 2);
  EXPECT_EQ(harness.engine().teams(harness.now()).at(0).in_use, 4_gpus);
}

TEST(NewCommand, OnAFullClusterReplacesOneReplicaAtATime) {
  ScalerHarness harness{web_and_lab(1, 8), {chat(2)}};
  harness.demand(4).after(1h).fewest_serving();
  for (const allot::Run& run : harness.replicas()) harness.scaler().replace(run.job);
  EXPECT_EQ(harness.after(3h).fewest_serving(), 3);
  EXPECT_EQ(harness.status().leaving, 0);
  EXPECT_EQ(harness.status().serving, 4);
}

TEST(AReplicaThatCannotStart, IsRefusedWithItsLineOrShownInTheStatus) {
  Service huge = chat(9);
  huge.line = 7;
  ScalerHarness harness{web_and_lab(1, 8), {huge}};
  EXPECT_THAT(harness.demand(1).status().refusal, testing::Optional(HasSubstr("it asks for 9 GPUs")));
  EXPECT_THAT(
      [&] { check_services(harness.engine().policy(), harness.engine().cluster(), "policy.yaml", {}); },
      testing::ThrowsMessage<BadInput>(HasSubstr("policy.yaml:7: a replica of service chat could never start")));
}

}  // namespace
}  // namespace allot::lab
