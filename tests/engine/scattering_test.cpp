#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;

/// Each of two nodes keeps a run of 4 GPUs within its team's guarantee, and the rest is free from minute 10.
struct Scattered {
  explicit Scattered(bool move_runs, const JobRequest& request = {}, int guarantee = 8)
      : lab{{.nodes = 2,
             .teams = {{.path = "small", .guarantee = always(16 - guarantee), .contract = {.move_runs = move_runs}},
                       {.path = "large", .guarantee = always(guarantee)}}}} {
    for (JobId* stays : {&first, &second}) {
      *stays = lab.submit("small", 4, for_ever, request);
      lab.submit("small", 4, 10min);
    }
    large = lab.after(10min).submit("large", 8, 1h);
    lab.after(5h);
  }

  Lab lab;
  JobId first{};
  JobId second{};
  JobId large{};
};

TEST(Moves, FreeAWholeNodeOnceAMinimumHasEnded) {
  const Scattered moved{/*move_runs=*/true};
  EXPECT_EQ(moved.lab.start_of(moved.large), 1h);
  EXPECT_EQ(moved.lab.stops(), 1);
  const std::vector<allot::Run> runs = moved.lab.runs_of(moved.second);
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].gave_way, (GaveWay{moved.large, PreemptionRule::move}));
  EXPECT_EQ(runs[1].start, at(1h));
  EXPECT_EQ(moved.lab.nodes_of(moved.second), "n-1:4");
}

TEST(Moves, NeedTheConsentOfTheRunsTeam) {
  const Scattered left{/*move_runs=*/false};
  EXPECT_EQ(left.lab.start_of(left.large), for_ever);
  EXPECT_EQ(left.lab.stops(), 0);
}

TEST(Moves, AreOnlyForAGuarantee) { EXPECT_EQ(Scattered(/*move_runs=*/true, {}, /*guarantee=*/0).lab.stops(), 0); }

TEST(Moves, KeepTheNewPlaceFromJobsThatComeWhileTheRunStops) {
  Lab lab{{.nodes = 2,
           .teams = {{.path = "small", .guarantee = always(8)},
                     {.path = "large", .guarantee = always(8)},
                     {.path = "guest"}},
           .stop_cost = 1min}};
  lab.submit("small", 4);
  lab.submit("guest", 4, 10min);
  const JobId moved = lab.submit("small", 4);
  lab.after(2h).submit("large", 8);
  const JobId late = lab.after(10s).submit("guest", 4, for_ever, {.tier = "best-effort"});
  lab.after(10s).restart();
  EXPECT_EQ(lab.after(5min).runs_of(moved).at(1).start, at(2h + 1min));
  EXPECT_EQ(lab.start_of(late), for_ever);
}

TEST(Moves, LeaveARunThatWouldLoseItsWork) {
  EXPECT_EQ(Scattered(/*move_runs=*/true, {.checkpoints = false}).lab.stops(), 0);
}

TEST(Moves, LeaveARunThatFitsNowhereElse) {
  Lab lab{
      {.nodes = 3, .teams = {{.path = "small", .guarantee = always(16)}, {.path = "large", .guarantee = always(8)}}}};
  lab.submit_many(3, "small", 5);
  const JobId large = lab.submit("large", 8);
  EXPECT_EQ(lab.after(5h).start_of(large), for_ever);
  EXPECT_EQ(lab.stops(), 0);
}

TEST(SplitNodes, AreWonBackFromATeamOfShortSmallJobs) {
  // The small team has four times its part, in jobs that never reach their minimum and never end together.
  Lab lab{{.nodes = 4, .teams = {{.path = "small"}, {.path = "a", .share = 4 * one}, {.path = "b", .share = 4 * one}}}};
  for (int job = 0; job < 16; ++job) lab.submit("small", 1, 20min + job * 2min);
  lab.submit_many(1500, "small", 1, 55min);
  lab.submit_many(4, "a", 8);
  lab.submit_many(4, "b", 8);
  lab.after(48h);
  EXPECT_LT(in_hours(lab.used_by("small")), 48 * 8);
}

TEST(LargePools, GiveAGuaranteeItsNodeFromBeyondTheShortlist) {
  // The youngest runs come first on the list, and each lies beside one that may not be stopped.
  Lab lab{
      {.nodes = 41,
       .teams = {
           {.path = "owner", .guarantee = always(8)}, {.path = "fixed", .guarantee = always(40)}, {.path = "guest"}}}};
  const std::vector<JobId> oldest = lab.submit_many(8, "guest", 1);
  for (int node = 0; node < 40; ++node) {
    lab.submit("fixed", 1);
    lab.submit_many(7, "guest", 1);
  }
  const JobId owner = lab.after(2h).submit("owner", 8);
  EXPECT_EQ(lab.nodes_of(owner), "n-1:8");
  EXPECT_EQ(lab.stops(), 8);
  EXPECT_THAT(lab.outcomes(oldest.front()), ElementsAre(Outcome::preempted));
}

}  // namespace
}  // namespace allot::lab
