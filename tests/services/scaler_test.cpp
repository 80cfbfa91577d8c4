#include <gmock/gmock.h>

#include "model/errors.hpp"
#include "services/shop.hpp"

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
  Shop shop{web_and_lab(1, 8), {service}};
  EXPECT_EQ(shop.after(0s).status().warming, 2);
  EXPECT_EQ(shop.demand(151).after(9min).status().warming, 4);
  EXPECT_EQ(shop.after(1min).status().serving, 4);
  EXPECT_EQ(shop.demand(351).status().wanted, 6);
  EXPECT_EQ(shop.demand(0).after(6h).status().serving, 2);
  EXPECT_EQ(shop.replicas_that(Outcome::scaled), 4);
  EXPECT_EQ(shop.engine().find(shop.replicas().back().job), nullptr) << "a replica ends with its run";
}

TEST(Scaler, LetsAReplicaGoWhenItHasNotBeenNeededForALeadTime) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(5).after(2min).demand(1);
  EXPECT_EQ(shop.after(22min - 1s).status().serving, 5);
  EXPECT_EQ(shop.after(1s).status().serving, 1);
}

TEST(Scaler, DoesNotFlapWithADemandThatDoes) {
  Shop shop{web_and_lab(1, 8)};
  shop.follow([](Duration time) { return time / 1min % 7 == 0 ? 5.5 : 2; }).after(12h);
  EXPECT_EQ(shop.status().serving, shop.status().wanted);
  EXPECT_GE(shop.status().serving, 6);
  EXPECT_LE(shop.replicas().size(), 12);
}

TEST(Scaler, LendsTheNightAndIsWarmByMorning) {
  Shop shop{web_and_lab(1, 8)};
  const JobId training = shop.submit("lab", 8, {.min_runtime = 8h});
  shop.follow(office_hours).after(days{2} + 8h);
  EXPECT_NE(shop.engine().run_of(training), nullptr);
  EXPECT_EQ(shop.after(1h - 1s).status().serving, 8);
}

TEST(Scaler, AsksEarlierForGpusThatItHasToBorrow) {
  Shop shop{web_and_lab(1, 0)};
  shop.follow(office_hours).after(days{2} + 7h + 40min);
  ASSERT_EQ(shop.status().wanted, 0);
  const JobId training = shop.submit("lab", 8);
  EXPECT_EQ(shop.after(80min - 1s).status().serving, 8);
  EXPECT_EQ(shop.runs_of(training).at(0).stop, at(days{2} + 8h + 40min)) << "at the end of its minimum";
}

TEST(Scaler, LendsATroughOnlyToRunsThatAreGoneOrCanBeStoppedByMorning) {
  Shop shop{web_and_lab(1, 0)};
  shop.follow(office_hours).after(days{2} + 1h);
  ASSERT_EQ(shop.status().wanted, 0);
  const JobId open_ended = shop.submit("lab", 4, {.checkpoints = false});
  const JobId brief = shop.submit("lab", 4, {.time_limit = 3h, .checkpoints = false});
  EXPECT_EQ(std::get<reason::NotLent>(shop.engine().reason(open_ended).value()).team, "web");
  EXPECT_NE(shop.engine().run_of(brief), nullptr);
  EXPECT_EQ(shop.after(8h - 1s).status().serving, 8);
}

TEST(Scaler, GivesThePlanAnOutlook) {
  Shop shop{web_and_lab(1, 8)};
  const std::vector<int> replicas =
      shop.follow(office_hours).after(days{2} + 6h).scaler().outlooks(shop.now(), 1h, 4).at(0).replicas;
  EXPECT_THAT(replicas, ElementsAre(0, 0, testing::Ge(8), testing::Ge(8)));
}

TEST(Scaler, FreesAWholeNodeWhenItCan) {
  Shop shop{web_and_lab(2, 16)};
  const JobId passing = shop.submit("lab", 6);
  shop.demand(10).after(1min);
  shop.end(shop.runs_of(passing).at(0).id, Exit::succeeded);
  const JobId wide = shop.submit("lab", 8);
  shop.demand(8).after(22min);
  EXPECT_EQ(shop.runs_of(wide).size(), 1) << "the two oldest replicas were alone on n-1";
}

TEST(Scaler, DropsWaitingAndWarmingReplicasBeforeServingOnes) {
  Service slow = chat();
  slow.warm_up = 1min;
  Shop shop{web_and_lab(1, 8), {slow}};
  shop.demand(12).after(1min);
  EXPECT_EQ(shop.status().waiting, 4);
  shop.fewest_serving();
  shop.demand(8).after(13min);
  EXPECT_EQ(shop.status().waiting, 0);
  EXPECT_EQ(shop.fewest_serving(), 8);
}

TEST(QuietSignal, LeavesTheServiceWhatItHasAndReplacesWhatItLoses) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(4).after(10min).demand(std::nullopt).after(days{1});
  EXPECT_TRUE(shop.status().quiet);
  shop.end(shop.replicas().at(0).id, Exit::node_failed);
  shop.after(0s).restart();
  EXPECT_EQ(shop.after(days{1}).status().serving, 4);
  EXPECT_EQ(shop.replicas().size(), 5);
  EXPECT_FALSE(shop.demand(4).status().quiet);
}

TEST(Drain, FindsAReplacementWarmBeforeItTakesAReplica) {
  Shop shop{web_and_lab(2, 8)};
  shop.demand(3).after(2h).fewest_serving();
  shop.outage({{"n-1"}, OutageKind::drain, shop.now()});
  EXPECT_EQ(shop.status().leaving, 3);
  shop.after(10min);
  EXPECT_TRUE(shop.engine().nodes(shop.now()).at(0).holders.empty());
  EXPECT_EQ(shop.fewest_serving(), 3);
}

TEST(Drain, TakesAReplicaThatHasNoReplacementAfterTheLongestMinimum) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(1).after(1h).outage({{"n-1"}, OutageKind::drain, at(1h)}).after(days{1});
  EXPECT_EQ(shop.replicas().at(0).stop, at(9h));
  EXPECT_EQ(shop.replicas().at(0).outcome, Outcome::drained);
  EXPECT_EQ(shop.status().waiting, 1);
}

TEST(Maintenance, FindsReplicasMovedEvenIfTrainingHadToMakeRoom) {
  Shop shop{web_and_lab(2, 8)};
  shop.demand(3).outage({{"n-1"}, OutageKind::maintenance, at(5h), at(6h)}).after(4h + 35min).fewest_serving();
  shop.submit("lab", 8);
  shop.after(2h);
  EXPECT_EQ(shop.fewest_serving(), 3);
  EXPECT_EQ(shop.replicas_that(Outcome::scaled), 3);
  EXPECT_EQ(shop.replicas().size(), 6);
}

TEST(Reservation, OfAnotherTeamFindsReplicasMoved) {
  Rig rig = web_and_lab(2, 8);
  rig.policy.reservations = {{.name = "demo", .team = "lab", .nodes = {"n-1"}, .when = {.from = at(3h)}}};
  Shop shop{rig};
  shop.demand(2).after(1h).fewest_serving();
  EXPECT_EQ(shop.after(3h).fewest_serving(), 2);
  EXPECT_EQ(shop.replicas().back().parts.at(0).node, "n-2");
}

TEST(Crashes, AreFollowedByLongerAndLongerWaitsUntilAReplicaLasts) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(1);
  const auto crash = [&] {
    shop.end(shop.replicas().back().id, Exit::failed);
    const Time crashed = shop.now();
    return shop.after(6min).replicas().back().start - crashed;
  };
  std::vector<Duration> waits(11);
  std::ranges::generate(waits, crash);
  EXPECT_THAT(waits, ElementsAre(1s, 2s, 4s, 8s, 16s, 32s, 64s, 128s, 256s, 5min, 5min));
  EXPECT_EQ(shop.status().crashes, 11);
  shop.after(20min);
  EXPECT_EQ(crash(), 1s);
}

TEST(Crashes, OfManyAtOnceCountAsOneAndHoldBackNoOthers) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(4).after(1min);
  for (const allot::Run& run : shop.replicas()) shop.end(run.id, Exit::succeeded);
  EXPECT_EQ(shop.demand(6).status().warming, 2);
  EXPECT_EQ(shop.after(1s).status().warming, 6);
}

TEST(Restart, KeepsTheReplicasAndTheForecast) {
  Shop shop{web_and_lab(1, 8)};
  const ServiceStatus before = shop.follow(office_hours).after(days{1} + 8h + 50min).status();
  const std::size_t started = shop.replicas().size();
  shop.restart();
  EXPECT_EQ(shop.status().forecast, before.forecast);
  EXPECT_EQ(shop.status().wanted, before.wanted);
  EXPECT_EQ(shop.replicas().size(), started);
}

TEST(NewPolicy, WithoutTheServiceStopsItsReplicas) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(9).after(1min).restart([](Policy& policy) { policy.services.clear(); });
  EXPECT_EQ(shop.replicas_that(Outcome::scaled), 8);
  EXPECT_EQ(shop.replicas().size(), 8) << "the ninth was withdrawn";
}

TEST(NewPolicy, WithLargerReplicasReplacesThemWithoutAGap) {
  Shop shop{web_and_lab(1, 8)};
  shop.demand(2).after(1h).fewest_serving();
  shop.restart([](Policy& policy) { policy.services = {chat(2)}; });
  EXPECT_EQ(shop.after(10min).fewest_serving(), 2);
  EXPECT_EQ(shop.engine().teams(shop.now()).at(0).held, 4_gpus);
}

TEST(NewCommand, OnAFullClusterReplacesOneReplicaAtATime) {
  Shop shop{web_and_lab(1, 8), {chat(2)}};
  shop.demand(4).after(1h).fewest_serving();
  for (const allot::Run& run : shop.replicas()) shop.scaler().replace(run.job);
  EXPECT_EQ(shop.after(3h).fewest_serving(), 3);
  EXPECT_EQ(shop.status().leaving, 0);
  EXPECT_EQ(shop.status().serving, 4);
}

TEST(AReplicaThatCannotStart, IsRefusedWithItsLineOrShownInTheStatus) {
  Service huge = chat(9);
  huge.line = 7;
  Shop shop{web_and_lab(1, 8), {huge}};
  EXPECT_THAT(shop.demand(1).status().refusal, testing::Optional(HasSubstr("it asks for 9 GPUs")));
  EXPECT_THAT(
      [&] { check_services(shop.engine().policy(), shop.engine().cluster(), "policy.yaml", {}); },
      testing::ThrowsMessage<BadInput>(HasSubstr("policy.yaml:7: a replica of service chat could never start")));
}

}  // namespace
}  // namespace allot::lab
