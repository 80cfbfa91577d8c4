#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;

TEST(Shares, ANewcomerCatchesUpOnceAndThenBothSettle) {
  Lab lab{{.nodes = 2, .teams = {{"early"}, {"late"}}}};
  lab.submit_many(4, "early", 4);
  lab.after(days{2}).submit_many(4, "late", 4);
  EXPECT_EQ(lab.after(days{1}).status("late").in_use, 16_gpus);
  const std::size_t stops = lab.after(days{2}).stops();
  EXPECT_EQ(lab.after(days{30}).stops(), stops);
  EXPECT_EQ(lab.status("late").in_use, 8_gpus);
  EXPECT_NEAR(in_hours(lab.used_by("late")), in_hours(lab.used_by("early")), 16);
}

TEST(Shares, JobsThatCannotDivideThePoolTakeTurns) {
  Lab lab{{.teams = {{.path = "a", .share = 3 * one}, {"b"}}}};
  lab.submit("a", 8);
  lab.submit("b", 8);
  lab.after(days{28});
  // The margin of a stop is 5 hours, so a turn of the smaller team lasts at least twice that.
  EXPECT_NEAR(in_hours(lab.used_by("b")) / 8, 28 * 24 / 4.0, 10);
  EXPECT_EQ(lab.used_by("a") + lab.used_by("b"), 8_gpus * days{28});
}

TEST(Shares, TurnsDoNotGrowLonger) {
  Lab lab{{.teams = {{"a"}, {"b"}, {"idle"}}}};
  lab.submit("a", 8);
  const JobId job = lab.submit("b", 8);
  for (const allot::Run& run : lab.after(days{90}).runs_of(job))
    EXPECT_LT(run.end.value_or(lab.now()) - run.start, 36h);
}

TEST(Shares, ANodeIsEarmarkedWithoutAMarginWhenItsRunsLeaveByThemselves) {
  Lab lab{{.teams = {{"sweep"}, {.path = "train", .share = 3 * one}}}};
  const JobRequest as_under_slurm{.min_runtime = 10min, .time_limit = 10min};
  for (int i = 0; i < 8; ++i) lab.after(1min).submit("sweep", 1, 9min, as_under_slurm);
  lab.submit_many(100, "sweep", 1, 9min, as_under_slurm);
  const JobId train = lab.submit("train", 4, 9min, as_under_slurm);
  EXPECT_LE(lab.after(1h).start_of(train), 15min);
  EXPECT_EQ(lab.stops(), 0);
}

TEST(Shares, AStopNeedsAMargin) {
  Lab lab{{.teams = {{"a"}, {"b"}}}};
  lab.submit("a", 8, for_ever, {.min_runtime = 1min});
  const JobId behind = lab.submit("b", 8);
  EXPECT_THAT(lab.after(9h).start_of(behind), AllOf(Ge(1h), Le(8h)));
}

TEST(Shares, UseBeforeTheWindowIsForgotten) {
  Lab lab{{.teams = {{"a"}}, .policy = {.window = days{1}}}};
  lab.submit("a", 8, 10h);
  EXPECT_EQ(lab.after(30h).status("a").used, 8 * 4h);
  EXPECT_EQ(lab.after(4h).status("a").used, 0h);
}

TEST(Shares, ATeamWithNoShareGetsOnlyWhatOthersLeave) {
  Lab lab{{.teams = {{.path = "none", .share = 0}, {"some"}}}};
  const JobId filler = lab.submit("none", 8);
  lab.submit("some", 8);
  EXPECT_THAT(lab.after(days{10}).outcomes(filler), ElementsAre(Outcome::preempted));
}

TEST(Shares, WakingTheEngineMoreOftenChangesNothing) {
  const auto runs_when_woken_every = [](Duration interval) {
    Lab lab{{.teams = {{.path = "a", .share = 2 * one}, {"b"}}}};
    lab.submit("a", 8);
    const JobId job = lab.submit("b", 8);
    while (lab.now() < at(days{4})) lab.after(interval);
    return lab.runs_of(job);
  };
  EXPECT_GT(runs_when_woken_every(days{2}).size(), 2);
  EXPECT_TRUE(runs_when_woken_every(days{2}) == runs_when_woken_every(48s));
}

TEST(Line, ARunGivesWayToEachJobThatItOvertookAndToNoOther) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 4, 30min);
  const std::vector<JobId> large = lab.submit_many(2, "a", 8, 1h);
  const JobId overtaker = lab.submit("a", 4);
  const JobId latecomer = lab.after(1min).submit("a", 8, 1h);
  lab.after(10h);
  EXPECT_EQ(lab.start_of(large[0]), 1h);
  EXPECT_EQ(lab.start_of(large[1]), 2h);
  EXPECT_EQ(lab.start_of(latecomer), for_ever);
  EXPECT_EQ(lab.runs_of(overtaker)[0].gave_way, (GaveWay{large[0], PreemptionRule::overtook}));
}

TEST(Line, ALargeJobIsNotStarvedUnderItsTeamsLimit) {
  Lab lab{{.nodes = 2, .teams = {{.path = "a", .limit = always(8)}}}};
  lab.submit("a", 2, 20min);
  const JobId large = lab.submit("a", 8, 10min);
  for (int i = 0; i < 30; ++i) lab.after(5min).submit("a", 2, 30min);
  EXPECT_LE(lab.start_of(large), 50min);
}

TEST(Earmark, StaysWithALargeJobUntilOneOfManyTeamsIsClearlyFurtherBehind) {
  Rig rig{.nodes = 3, .teams = {{"a"}, {"b"}, {"c"}}};
  while (rig.teams.size() < 64) rig.teams.push_back({"idle-" + std::to_string(rig.teams.size())});
  Lab lab{rig};
  lab.submit("a", 8, 12h);
  lab.submit("b", 8, 12h + 30min);
  lab.after(13h).submit("c", 16, for_ever, {.min_runtime = 8h, .time_limit = 8h});
  lab.submit("a", 1, for_ever, {.min_runtime = 8h});
  const JobId of_a = lab.submit("a", 16);
  const JobId of_b = lab.submit("b", 16);
  // Team a has used 96 GPU-hours against 100, and adds one an hour.
  EXPECT_THAT(lab.after(4h + 15min).engine().earmarks(), ElementsAre(testing::Field(&Earmark::job, of_a)));
  EXPECT_THAT(lab.after(1h).engine().earmarks(), ElementsAre(testing::Field(&Earmark::job, of_b)));
}

TEST(Earmark, IsBackfilledByAJobWhoseTimeLimitEndsFirst) {
  Lab lab{{.nodes = 2, .teams = {{"a"}}}};
  lab.submit("a", 8, for_ever, {.min_runtime = 4h});
  const JobId large = lab.submit("a", 16, 1h, {.priority = 1});
  const JobId unbounded = lab.submit("a", 4, for_ever, {.min_runtime = 8h});
  const JobId bounded = lab.submit("a", 4, for_ever, {.min_runtime = 8h, .time_limit = 4h});
  EXPECT_EQ(lab.reason<reason::EarmarkedForAnother>(unbounded).job, large);
  EXPECT_EQ(lab.start_of(bounded), 0s);
  EXPECT_EQ(lab.after(6h).start_of(large), 4h);
  EXPECT_THAT(lab.outcomes(bounded), ElementsAre(Outcome::time_limit));
}

TEST(Earmark, KeepsNoGpusIdleThatRunsCanGiveAsSoon) {
  Lab lab{{.nodes = 3, .teams = {{"a"}}}};
  lab.submit("a", 8, 1h);
  lab.submit_many(2, "a", 8, for_ever, {.min_runtime = 4h});
  const JobId large = lab.submit("a", 16, 1h, {.priority = 1});
  const JobId other = lab.submit("a", 8, for_ever, {.min_runtime = 8h});
  lab.after(6h);
  EXPECT_EQ(lab.start_of(other), 1h);
  EXPECT_EQ(lab.start_of(large), 4h);
}

}  // namespace
}  // namespace allot::lab
