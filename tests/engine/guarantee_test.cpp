#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;

Rig two_owners(Duration stop_cost = 0s) {
  return {.nodes = 2,
          .teams = {{.path = "a", .guarantee = always(8)}, {.path = "b", .guarantee = always(8)}},
          .stop_cost = stop_cost};
}

TEST(Guarantee, ComesBackAfterReclaimAfter) {
  Lab lab{two_owners(20s)};
  const JobId borrower = lab.submit("a", 16, for_ever, {.min_runtime = 8h});
  const JobId owner = lab.after(2min).submit("b", 8);
  EXPECT_EQ(lab.after(1h).start_of(owner), 10min + 20s);
  EXPECT_THAT(lab.outcomes(borrower), ElementsAre(Outcome::reclaimed));
  EXPECT_EQ(lab.runs_of(borrower)[0].gave_way, (GaveWay{owner, PreemptionRule::guarantee}));
}

TEST(Guarantee, SmallOnesLeaveWholeNodesForLargeOnes) {
  Rig rig{.nodes = 60, .teams = {{"borrower"}}};
  const auto size_of = [](int team) { return 1 << (team * 7 / 3 % 4); };
  for (int team = 0; team < 120; ++team)
    rig.teams.push_back({.path = "t-" + std::to_string(team), .guarantee = always(size_of(team))});
  Lab lab{rig};
  lab.submit_many(480, "borrower", 1, for_ever, {.min_runtime = 8h});
  std::vector<JobId> owners;
  owners.reserve(120);
  for (int team = 0; team < 120; ++team)
    owners.push_back(lab.after(1s).submit("t-" + std::to_string(team), size_of(team)));
  lab.after(1h);
  for (const JobId owner : owners) EXPECT_EQ(lab.start_of(owner), 10min);
}

TEST(Guarantee, ThatIsAlwaysTooSmallBringsNoAdviceToGiveATimeLimit) {
  const Lab lab{two_owners()};
  EXPECT_THAT(lab.verdict("a", 9, {.preemptible = false}), testing::EndsWith("make it preemptible"));
}

TEST(Guarantee, WaitsAsLongAsTheOwnersContractSays) {
  Rig rig = two_owners();
  rig.teams[1].contract.reclaim_after = 30min;
  Lab lab{rig};
  lab.submit("a", 16);
  const JobId owner = lab.submit("b", 8);
  EXPECT_EQ(lab.after(1h).start_of(owner), 30min);
}

TEST(Guarantee, TakesTheRunThatDoesNotFitBesideTheOlderOnes) {
  Lab lab{two_owners()};
  const JobId older = lab.submit("a", 6);
  const JobId younger = lab.after(1s).submit("a", 4);
  EXPECT_EQ(lab.start_of(lab.after(2h).submit("b", 8)), 2h + 1s);
  EXPECT_THAT(lab.outcomes(older), ElementsAre(Outcome::running));
  EXPECT_THAT(lab.outcomes(younger), ElementsAre(Outcome::preempted));
}

TEST(Guarantee, IsSafeFromCousinsWhileTheParentIsWithinItsOwn) {
  Lab lab{{.nodes = 2,
           .teams = {{.path = "lab", .teams = {{.path = "lab/owner", .guarantee = always(8)}, {"lab/guest"}}},
                     {.path = "other", .share = 100 * one}}}};
  const JobId guest = lab.submit("lab/guest", 8);
  lab.submit_many(2, "other", 8);
  EXPECT_THAT(lab.after(days{3}).outcomes(guest), ElementsAre(Outcome::running));
}

TEST(Guarantee, FindsTheVictimsThatMakeItsShape) {
  // Each of the borrowers may lose one node. The cheapest node to clear would use up half of both allowances.
  Lab lab{{.nodes = 5,
           .teams = {{.path = "t", .guarantee = always(12)},
                     {.path = "u", .guarantee = always(12)},
                     {.path = "owner", .guarantee = always(16)}}}};
  lab.submit_many(4, "t", 4);
  lab.submit_many(4, "u", 4);
  lab.submit("t", 4);
  lab.submit("u", 4);
  EXPECT_EQ(lab.start_of(lab.after(2h).submit("owner", 16)), 2h);
  EXPECT_EQ(lab.status("t").in_use, 12_gpus);
  EXPECT_EQ(lab.status("u").in_use, 12_gpus);
}

TEST(Guarantee, KeepsItsEarmarkedGpusFromOneThatComesLater) {
  Lab lab{{.nodes = 3,
           .teams = {{.path = "first", .guarantee = always(16)}, {.path = "second", .guarantee = always(8)}, {"guest"}},
           .policy = {.express = Express{}}}};
  lab.submit("guest", 8);
  lab.after(4min).submit("guest", 8);
  const JobId first = lab.submit("first", 16);
  const JobId second = lab.after(1min).submit("second", 8, for_ever, {.min_runtime = 15min});
  lab.after(1h);
  EXPECT_EQ(lab.start_of(first), 10min);
  EXPECT_EQ(lab.start_of(second), 14min);
}

TEST(Claim, CountsAgainstItsTeamAndSurvivesARestart) {
  Lab lab{two_owners(1min)};
  lab.submit_many(2, "a", 8);
  const JobId owner = lab.after(2h).submit("b", 8);
  const JobId second = lab.after(10s).submit("b", 8);
  lab.restart();
  EXPECT_EQ(lab.reason<reason::VictimsStopping>(owner).due, at(2h + 2min));
  EXPECT_EQ(lab.after(1h).start_of(owner), 2h + 1min);
  EXPECT_EQ(lab.start_of(second), for_ever);
  EXPECT_EQ(lab.stops(), 1);
}

TEST(Claim, IsGivenUpWhenItsVictimWillNotExit) {
  Lab lab{{.nodes = 2, .teams = {{"guest"}, {.path = "owner", .guarantee = always(8)}}}};
  lab.submit("guest", 8);
  lab.hang(lab.submit("guest", 8));
  const JobId owner = lab.after(2h).submit("owner", 8);
  EXPECT_EQ(lab.after(1h).start_of(owner), 2h + 3min);
  EXPECT_EQ(lab.nodes_of(owner), "n-1:8");
}

TEST(Claim, GoesToTheNextInTheQueueWhenItsJobIsCancelled) {
  Lab lab{two_owners(1min)};
  lab.submit_many(2, "a", 8);
  const JobId cancelled = lab.after(2h).submit("b", 8);
  const JobId next = lab.submit("b", 8);
  lab.after(10s).engine().withdraw(cancelled, lab.now());
  EXPECT_EQ(lab.after(1h).start_of(next), 2h + 1min);
  EXPECT_EQ(lab.stops(), 1);
}

TEST(Status, AGuaranteeThatThePoolCannotMeetIsNotLent) {
  EXPECT_EQ((Lab{{.teams = {{.path = "a", .guarantee = always(12)}}}}.status("a").lent), 0_gpus);
}

TEST(Status, SaysWhoBorrowsAndWhoLends) {
  Lab lab{two_owners()};
  lab.submit("a", 11);
  lab.submit("a", 1, for_ever, {.tier = "best-effort"});
  lab.submit("a", 8);
  const TeamStatus a = lab.after(30min).status("a");
  EXPECT_EQ(std::tuple(a.in_use, a.best_effort, a.borrowed, a.waiting_gpus),
            std::tuple(12_gpus, 1_gpus, 3_gpus, 8_gpus));
  EXPECT_EQ(a.used, 90min);
  EXPECT_EQ(std::pair(a.share, a.use), std::pair(0.5, 1.0));
  EXPECT_EQ(lab.status("b").lent, 4_gpus);
}

}  // namespace
}  // namespace allot::lab
