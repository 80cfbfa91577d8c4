#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(Why, NamesWhoIsAheadAndOnWhatGround) {
  Lab lab{{.teams = {{"a"}, {"b"}}}};
  lab.submit("a", 8, for_ever, {.min_runtime = 8h});
  lab.submit("a", 8);
  const JobId job = lab.after(1min).submit("a", 8);
  lab.submit("a", 8, 1h, {.priority = 1});
  lab.submit("b", 8);
  lab.submit("a", 8);
  const Explanation why = lab.engine().explain(job, lab.now()).value();
  const auto because = [](Precedence ground) { return Field(&JobAhead::because, ground); };
  EXPECT_THAT(why.ahead,
              ElementsAre(because(Precedence::share), because(Precedence::priority), because(Precedence::age)));
  EXPECT_EQ(std::get<reason::NoRoom>(why.reason).own_team, 8_gpus);
}

TEST(Why, SaysByWhenWhereTheContractDoes) {
  Lab lab{{.teams = {{"guest"}, {.path = "owner", .guarantee = always(8)}}, .stop_cost = 2min}};
  const JobId guest = lab.submit("guest", 8);
  const JobId owner = lab.after(1min).submit("owner", 8);
  const Explanation why = lab.engine().explain(owner, lab.now()).value();
  EXPECT_THAT(std::get<reason::MinimumRuntimes>(why.reason).victims, ElementsAre(guest));
  EXPECT_TRUE(why.estimate->promised);
  EXPECT_EQ(why.estimate->start, at(12min));
  EXPECT_EQ(lab.after(1h).start_of(owner), 12min);
}

TEST(Why, SaysByWhenOnOneNodeWhicheverRunsTurnOutToBorrow) {
  Lab lab{{.teams = {{.path = "a", .guarantee = always(4)}, {.path = "b", .guarantee = always(4)}}}};
  lab.submit("a", 8);
  EXPECT_EQ(lab.engine().starts_by(lab.after(1min).submit("b", 4)), at(12min));
}

TEST(Why, EstimatesFromHowLongTheTeamsJobsHaveTaken) {
  Lab lab{{.teams = {{"a"}}}};
  const JobId last = lab.submit_many(6, "a", 8, 20min).back();
  const Estimate estimate = lab.after(45min).engine().explain(last, lab.now())->estimate.value();
  EXPECT_FALSE(estimate.promised);
  EXPECT_FALSE(estimate.lacks_durations);
  EXPECT_EQ(estimate.start, at(100min));
}

Rig one_down_and_one_reserved() {
  const Reservation launch{
      .name = "launch", .team = "b", .nodes = {"n-1"}, .gpus = 8_gpus, .when = {.from = at(0s), .until = at(9h)}};
  return {.nodes = 2,
          .teams = {{"a"}, {"b"}},
          .policy = {.reservations = {launch}},
          .cluster = {.outages = {{{"n-1"}, OutageKind::failure, at(0s)}}}};
}

TEST(Why, NamesTheReservationOfAnIdleNodeAndNotTheOutageOfTheOneThatItReplaces) {
  Lab lab{one_down_and_one_reserved()};
  const auto why = lab.reason<reason::NodesClosed>(lab.submit("a", 8));
  EXPECT_EQ(why.node, "n-2");
  EXPECT_EQ(std::get<std::string>(why.cause), "launch");
  EXPECT_EQ(why.nodes_needed, 1);
  EXPECT_EQ(why.others.out, 8_gpus);
  EXPECT_EQ(why.others.reserved, 0_gpus);

  const auto both = lab.reason<reason::NodesClosed>(lab.submit("a", 16));
  EXPECT_EQ(both.node, "n-1");
  EXPECT_EQ(both.nodes_needed, 2);
  EXPECT_EQ(both.others.reserved, 8_gpus);
}

TEST(Why, NamesTheLastToEndOfANodesClosures) {
  const Reservation launch{.name = "launch", .team = "b", .nodes = {"n-1"}, .when = {.from = at(1h), .until = at(9h)}};
  Lab lab{{.teams = {{"a"}, {"b"}},
           .policy = {.reservations = {launch}},
           .cluster = {.outages = {{{"n-1"}, OutageKind::drain, at(0s), at(3h)}}}}};
  const auto why = lab.reason<reason::NodesClosed>(lab.after(2h).submit("a", 8));
  EXPECT_EQ(std::get<std::string>(why.cause), "launch");
  EXPECT_EQ(why.closed.until, at(9h));
}

TEST(Why, AccountsForReservedGpus) {
  const Reservation launch{.name = "launch", .team = "b", .nodes = {"n-2"}};
  Lab lab{{.nodes = 2, .teams = {{"a"}, {"b"}}, .policy = {.reservations = {launch}}}};
  lab.submit("a", 8);
  lab.submit("b", 8);
  const auto why = lab.reason<reason::NoRoom>(lab.submit("a", 8));
  EXPECT_EQ(why.own_team, 8_gpus);
  EXPECT_EQ(why.closed.reserved, 8_gpus);
  EXPECT_EQ(why.closed.out, 0_gpus);
}

TEST(Why, EstimatesTheVeryEndOfAnOutageAndMakesUpNoDuration) {
  Lab lab{
      {.nodes = 2, .teams = {{"a"}}, .cluster = {.outages = {{{"n-2"}, OutageKind::drain, at(0s), at(50h + 7min)}}}}};
  lab.submit("a", 8);
  const JobId job = lab.submit("a", 8);
  const Estimate estimate = lab.engine().explain(job, lab.now())->estimate.value();
  EXPECT_EQ(estimate.start, at(50h + 7min));
  EXPECT_TRUE(estimate.lacks_durations);
  EXPECT_EQ(lab.after(60h).start_of(job), 50h + 7min);
}

TEST(Why, EstimatesOnlyFromTimeLimitsUntilAJobHasFinished) {
  const auto estimate_behind = [](const JobRequest& first) {
    Lab lab{{.teams = {{"a"}}}};
    lab.submit("a", 8, for_ever, first);
    const JobId job = lab.submit("a", 8);
    return lab.engine().explain(job, lab.now())->estimate;
  };
  EXPECT_FALSE(estimate_behind({}));
  EXPECT_EQ(estimate_behind({.time_limit = 2h}).value().start, at(2h));
}

TEST(Why, AdvisesWhatWouldReallyStart) {
  Lab lab{{.teams = {{"a"}}, .policy = {.express = Express{}}}};
  lab.submit("a", 6);
  const JobId job = lab.after(2h).submit("a", 8);
  const std::vector<Advice> advice = lab.engine().explain(job, lab.now())->advice;
  ASSERT_EQ(advice.size(), 2);
  EXPECT_EQ(std::get<Advice::MinRuntime>(advice[0].change).value, 15min);
  EXPECT_TRUE(advice[0].express && advice[0].starts_now);
  EXPECT_EQ(std::get<Advice::FewerGpus>(advice[1].change).value, 2_gpus);
  EXPECT_EQ(lab.start_of(lab.submit("a", 8, 1h, {.min_runtime = 15min})), 2h);
}

TEST(Why, AdvisesAMinimumThatEndsBeforeMaintenance) {
  Lab lab{{.teams = {{"a"}}, .cluster = {.outages = {{{"n-1"}, OutageKind::maintenance, at(3h), at(4h)}}}}};
  const JobId job = lab.submit("a", 8, 1h, {.min_runtime = 4h});
  const Explanation why = lab.engine().explain(job, lab.now()).value();
  EXPECT_EQ(why.estimate->start, at(4h));
  const Duration advised = std::get<Advice::MinRuntime>(why.advice.at(0).change).value;
  EXPECT_EQ(lab.start_of(lab.after(3min).submit("a", 8, 1h, {.min_runtime = advised})), 3min);
}

TEST(Why, AskingChangesNothing) {
  const auto runs = [](bool asks) {
    Lab lab{{.teams = {{"a"}, {"b"}}}};
    lab.submit("a", 8);
    const JobId job = lab.submit("b", 8);
    for (int i = 0; i < 40; ++i) {
      lab.after(17min);
      if (asks) std::ignore = lab.engine().explain(job, lab.now());
    }
    return lab.runs_of(job);
  };
  EXPECT_TRUE(runs(true) == runs(false));
}

}  // namespace
}  // namespace allot::lab
