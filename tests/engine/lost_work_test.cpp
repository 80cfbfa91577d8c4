#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Rig a_guest_and_an_owner(int nodes = 1) {
  return {.nodes = nodes, .teams = {{.path = "guest"}, {.path = "owner", .guarantee = always(8)}}};
}

Rig one_team(std::vector<Outage> outages = {}) {
  return {.teams = {{.path = "a"}}, .cluster = {.outages = std::move(outages)}};
}

Window each_night() { return {.opens = 0h, .closes = 6h}; }

TEST(UnsavedWork, MakesAGuaranteeWaitAndIsNamed) {
  Lab lab{a_guest_and_an_owner()};
  const JobId script = lab.submit("guest", 8, 20h, plain_script);
  const JobId owner = lab.after(19h).submit("owner", 8);

  const auto why = lab.reason<reason::UnsavedWork>(owner);
  EXPECT_EQ(why.holders.at(0).job, script);
  EXPECT_EQ(why.holders.at(0).unsaved_since, at(0s));
  EXPECT_EQ(why.until, never);
  EXPECT_THAT(lab.engine().late_guarantees().at(0).holders, ElementsAre(script));
  EXPECT_EQ(lab.engine().starts_by(owner), std::nullopt);
  EXPECT_EQ(lab.after(2h).start_of(owner), 20h);
  EXPECT_EQ(lab.stops(), 0);
}

TEST(UnsavedWork, WithinMaxLossIsDestroyedAndDoesNotUseUpTheTimeLimit) {
  Lab lab{a_guest_and_an_owner()};
  const JobId script = lab.submit("guest", 8, 2h, {.time_limit = 2h + 1s, .checkpoints = false});
  lab.after(12min).submit("owner", 8, 1h);
  EXPECT_THAT(lab.after(4h).outcomes(script), ElementsAre(Outcome::reclaimed, Outcome::finished));
  EXPECT_EQ(lab.runs_of(script)[0].lost, 12min);
}

TEST(UnsavedWork, AJobCannotLowerItsTeamsMaxLoss) {
  Lab lab{a_guest_and_an_owner()};
  lab.submit("guest", 8, for_ever, {.checkpoints = false, .max_loss = 0s});
  EXPECT_EQ(lab.start_of(lab.after(12min).submit("owner", 8)), 12min);
}

TEST(UnsavedWork, AServingJobHasNone) {
  Lab lab{a_guest_and_an_owner()};
  lab.submit("guest", 8, for_ever, {.job_class = WorkloadClass::serving, .preemptible = true, .checkpoints = false});
  EXPECT_EQ(lab.start_of(lab.after(5h).submit("owner", 8)), 5h);
}

TEST(Saves, AGuaranteeWaitsForOneOnlyIfItComesInTime) {
  for (const auto& [arrives, starts] : {std::pair{5min, 5min}, {14min, 14min}, {16min, 30min}, {21min, 30min}}) {
    Lab lab{a_guest_and_an_owner()};
    lab.submit("guest", 8, for_ever, saves_every(30min));
    const JobId owner = lab.after(2h + arrives).submit("owner", 8);
    EXPECT_EQ(lab.after(1h).start_of(owner), 2h + starts);
  }
  Lab lab{a_guest_and_an_owner()};
  lab.submit("guest", 8, for_ever, saves_every(12min));
  const JobId owner = lab.after(2h + 5min).submit("owner", 8);
  EXPECT_EQ(lab.after(1h).start_of(owner), 2h + 12min);
}

TEST(Saves, APriorityWaitsForOneEvenIfLittleWouldBeLost) {
  Lab lab{one_team()};
  const JobId low = lab.submit("a", 8, for_ever, saves_every(1h));
  const JobId high = lab.after(2h + 1min).submit("a", 8, 1h, {.priority = 1});
  EXPECT_EQ(lab.reason<reason::UnsavedWork>(high).until, at(3h));
  EXPECT_EQ(lab.engine().explain(high, lab.now())->estimate->start, at(3h));
  EXPECT_EQ(lab.after(2h).start_of(high), 3h);
  EXPECT_EQ(lab.runs_of(low)[0].lost, 0s);
}

TEST(Saves, SeveralVictimsAreStoppedWhenNoneIsProtected) {
  Lab lab{one_team()};
  const JobId first = lab.submit("a", 4, for_ever, saves_every(1h));
  const JobId second = lab.after(10min).submit("a", 4, for_ever, saves_every(1h));
  const JobId high = lab.after(2h + 20min).submit("a", 8, 1h, {.priority = 1});
  EXPECT_EQ(lab.after(1h).start_of(high), 3h + 10min);
  EXPECT_EQ(lab.runs_of(first)[0].lost, 10min);
  EXPECT_EQ(lab.runs_of(second)[0].lost, 0s);
}

TEST(Saves, ThatAreOnlyReportedSetARhythmWhichABurstDoesNotUpset) {
  Lab lab{one_team()};
  const JobId low = lab.submit("a", 8, for_ever, plain_script);
  lab.after(1h).save(low).after(1h).save(low).after(5s).save(low).after(5s).save(low);
  lab.after(5min).restart();
  const JobId high = lab.submit("a", 8, 1h, {.priority = 1});
  EXPECT_EQ(lab.reason<reason::UnsavedWork>(high).until, at(3h));
  EXPECT_EQ(lab.after(58min).stops(), 0);
  EXPECT_EQ(lab.save(low).start_of(high), 3h + 3min + 10s);
}

TEST(Saves, ThatAreLateRepeatedOrOfNoUseChangeNothing) {
  Lab lab{one_team()};
  const JobId job = lab.after(1h).submit("a", 4, 2h, plain_script);
  const JobId notebook = lab.submit("a", 4, for_ever, {.job_class = WorkloadClass::interactive});
  const RunId run = lab.after(1h).runs_of(job)[0].id;
  Engine& engine = lab.engine();
  EXPECT_FALSE(engine.note_save(run, at(30min), lab.now()));
  EXPECT_EQ(engine.note_save(run, at(90min), lab.now())->last_save->time, at(90min));
  EXPECT_FALSE(engine.note_save(run, at(90min), lab.now()));
  EXPECT_EQ(engine.note_save(run, at(9h), lab.now())->last_save->time, lab.now());
  EXPECT_FALSE(engine.note_save(lab.runs_of(notebook)[0].id, lab.now(), lab.now()));
  EXPECT_FALSE(lab.after(2h).engine().note_save(run, lab.now(), lab.now()));
}

TEST(Saves, MaintenanceTakesTheLastOneBeforeIt) {
  Lab lab{one_team({{{"n-1"}, OutageKind::maintenance, at(2h + 40min), at(5h)}})};
  const JobId job = lab.submit("a", 8, 3h, saves_every(1h));
  EXPECT_THAT(lab.after(9h).outcomes(job), ElementsAre(Outcome::drained, Outcome::finished));
  EXPECT_EQ(lab.runs_of(job)[0].stop, at(2h));
  EXPECT_EQ(lab.runs_of(job)[1].end, at(6h));
}

TEST(AcceptedLoss, DoublesTheNextTurnAlsoThroughARestart) {
  Lab lab{one_team()};
  const JobId script = lab.submit("a", 8, for_ever, {.tier = "best-effort", .checkpoints = false});
  lab.after(3h).submit("a", 8, 1h);
  lab.after(2h).restart();
  const JobId next = lab.submit("a", 8, 1h);
  EXPECT_EQ(lab.after(9h).start_of(next), 4h + 6h);
  EXPECT_EQ(lab.runs_of(script)[1].lost, 6h);
}

TEST(WorkAtStake, IsListedForADrainAndDestroyedOnlyByForce) {
  Lab lab{one_team()};
  const JobId script = lab.submit("a", 4, for_ever, plain_script);
  lab.submit("a", 4);
  lab.after(3h).engine().set_outages({{{"n-1"}, OutageKind::drain, lab.now()}}, lab.now());

  const std::vector<WorkAtStake> stakes = lab.after(1h).engine().work_at_stake(lab.now());
  ASSERT_EQ(stakes.size(), 1);
  EXPECT_EQ(std::tuple(stakes[0].job, stakes[0].due, stakes[0].loss, stakes[0].is_protected),
            std::tuple(script, at(3h), Duration{4h}, true));
  EXPECT_EQ(lab.engine().nodes(lab.now())[0].empty_by, never);
  EXPECT_THAT(lab.outcomes(script), ElementsAre(Outcome::running));
  lab.force(script);
  EXPECT_THAT(lab.outcomes(script), ElementsAre(Outcome::drained));
}

TEST(WorkAtStake, IsListedForALimitThatIsGoingToFall) {
  const Amount falls{{.gpus = 4_gpus, .when = {.from = at(days{3})}}};
  Lab lab{{.teams = {{.path = "a", .limit = falls}}}};
  lab.submit("a", 4, for_ever, plain_script);
  const JobId younger = lab.after(1h).submit("a", 4, for_ever, plain_script);
  const std::vector<WorkAtStake> stakes = lab.engine().work_at_stake(lab.now());
  ASSERT_EQ(stakes.size(), 1);
  EXPECT_EQ(std::tuple(stakes[0].job, stakes[0].cause, stakes[0].due),
            std::tuple(younger, Outcome::limit, at(days{3})));
  EXPECT_EQ(lab.after(days{4}).stops(), 0);
}

TEST(AJobThatCannotSave, FitsUnderTheLimitsToComeBesideOthersLikeIt) {
  const Amount falls{{.gpus = 4_gpus, .when = {.from = at(10h), .until = at(12h)}}};
  Lab lab{{.teams = {{.path = "a", .limit = falls}}}};
  lab.submit("a", 4, for_ever, plain_script);
  const JobId second = lab.submit("a", 4, for_ever, plain_script);
  EXPECT_EQ(lab.reason<reason::AtLimit>(second).from, at(10h));
  EXPECT_EQ(lab.start_of(lab.submit("a", 4, 1h, {.time_limit = 9h, .checkpoints = false})), 0s);
  EXPECT_EQ(lab.after(13h).start_of(second), 12h);
}

TEST(AJobThatCannotSave, IsRefusedIfSomethingAlwaysComesBetween) {
  Rig rig{.teams = {{.path = "a"}, {.path = "b", .limit = {{.gpus = 0_gpus, .when = each_night()}}}}};
  rig.policy.reservations = {{.name = "nightly", .team = "b", .nodes = {"n-1"}, .when = each_night()}};
  const Lab lab{rig};
  EXPECT_THAT(lab.verdict("a", 1, plain_script),
              AllOf(HasSubstr("reservation nightly"), HasSubstr("--checkpoints"), HasSubstr("time limit")));
  EXPECT_THAT(lab.verdict("b", 1, plain_script), HasSubstr("the limit of team b falls to 0 GPUs"));
  EXPECT_THAT(lab.verdict("a", 1, {.time_limit = 19h, .checkpoints = false}), HasSubstr("a shorter time limit"));
  EXPECT_EQ(lab.verdict("a", 1, {.time_limit = 17h, .checkpoints = false}), "admitted");
  EXPECT_EQ(lab.verdict("a", 1), "admitted");
  EXPECT_EQ(lab.verdict("a", 1, saves_every(17h)), "admitted");
  EXPECT_THAT(lab.verdict("a", 1, saves_every(days{2})), HasSubstr("save more often"));
}

TEST(AJobThatCannotSave, IsAdvisedToDeclareCheckpoints) {
  Lab lab{one_team({{{"n-1"}, OutageKind::maintenance, at(4h), at(5h)}})};
  const Explanation why = lab.engine().explain(lab.submit("a", 8, 1h, plain_script), lab.now()).value();
  EXPECT_TRUE(std::get<reason::NodesClosed>(why.reason).for_lack_of_saves);
  EXPECT_TRUE(std::holds_alternative<Advice::TimeLimit>(why.advice.at(0).change));
  EXPECT_TRUE(std::holds_alternative<Advice::Checkpoints>(why.advice.at(1).change));
}

TEST(ALateGuarantee, KeepsWhatComesFreeFromRunsThatCannotSave) {
  Lab lab{a_guest_and_an_owner()};
  lab.submit("guest", 4, 5h, plain_script);
  const JobId owner = lab.after(1h).submit("owner", 8);
  const JobId script = lab.submit("guest", 4, for_ever, plain_script);
  EXPECT_EQ(lab.start_of(lab.submit("guest", 4)), 1h);
  EXPECT_EQ(lab.after(5h).start_of(owner), 5h);
  EXPECT_THAT(lab.outcomes(script), IsEmpty());
}

Rig with_a_firm_team(int nodes) {
  Rig rig = a_guest_and_an_owner(nodes);
  rig.teams[1].lend.only_stoppable = true;
  return rig;
}

TEST(Lending, OnlyToStoppableRunsRefusesWhatCouldNeverStart) {
  const Lab lab{with_a_firm_team(1)};
  EXPECT_THAT(lab.verdict("guest", 1, plain_script), AllOf(HasSubstr("team owner"), HasSubstr("--max-loss unlimited")));
  EXPECT_EQ(lab.verdict("guest", 8, {.time_limit = 15min, .checkpoints = false}), "admitted");
  EXPECT_EQ(lab.verdict("guest", 8, {.checkpoints = false, .max_loss = unlimited}), "admitted");
  EXPECT_EQ(lab.verdict("owner", 8, plain_script), "admitted");
  EXPECT_NE(lab.verdict("guest", 8, saves_every(5min)), "admitted") << "a live job's rhythm is only its word";
}

TEST(Lending, OnlyToStoppableRunsKeepsAWholeNodeWithinReach) {
  Lab lab{with_a_firm_team(2)};
  lab.submit("guest", 4, for_ever, plain_script);
  lab.submit("guest", 4, 3h);
  const JobId second = lab.submit("guest", 4, for_ever, plain_script);
  EXPECT_EQ(lab.reason<reason::NotLent>(second).team, "owner");
  EXPECT_EQ(lab.start_of(lab.after(2h).submit("owner", 8)), 2h);
}

TEST(Lending, WhatAProtectedRunHasBorrowedIsNotMadeUpFromAFirmGuarantee) {
  Rig rig = with_a_firm_team(2);
  rig.teams.push_back({.path = "lax", .guarantee = always(8)});
  Lab lab{rig};
  lab.submit("guest", 8, 5h, plain_script);
  const JobId lax = lab.after(1h).submit("lax", 8);
  EXPECT_EQ(lab.reason<reason::UnsavedWork>(lax).holders.size(), 1);
  EXPECT_EQ(lab.start_of(lab.after(1h).submit("owner", 8)), 2h);
  EXPECT_EQ(lab.after(4h).start_of(lax), 5h);
}

TEST(Lending, OnlyToStoppableRunsLooksAheadToAGuaranteeThatRises) {
  Rig rig = with_a_firm_team(1);
  rig.teams[1].guarantee[0].when = {.opens = 8h, .closes = 20h};
  Lab lab{rig};
  EXPECT_NE(lab.verdict("guest", 8, plain_script), "admitted");
  const JobId too_long = lab.submit("guest", 4, 1h, {.time_limit = 10h, .checkpoints = false});
  EXPECT_EQ(lab.start_of(lab.submit("guest", 4, 1h, {.time_limit = 7h, .checkpoints = false})), 0s);
  EXPECT_EQ(lab.after(21h).start_of(too_long), 20h);
}

TEST(Lending, ALimitOnItMakesAnotherGuaranteeReclaimFromTheBorrower) {
  Rig rig = a_guest_and_an_owner(2);
  rig.teams.push_back({.path = "ready", .guarantee = always(8), .lend = {.gpus = 0_gpus}});
  Lab lab{rig};
  EXPECT_THAT(lab.verdict("guest", 9), HasSubstr("team ready"));
  const JobId borrower = lab.submit("guest", 8);
  EXPECT_FALSE(lab.reason<reason::NotLent>(lab.submit("guest", 1)).only_stoppable);
  EXPECT_EQ(lab.start_of(lab.after(30min).submit("owner", 8)), 30min);
  EXPECT_THAT(lab.outcomes(borrower), ElementsAre(Outcome::reclaimed));
  EXPECT_EQ(lab.start_of(lab.submit("ready", 8)), 30min);
}

TEST(ARebuiltEngine, StopsARunThatOnlyARemovedReservationAllowed) {
  Rig rig = one_team();
  rig.policy.reservations = {{.name = "launch", .team = "a", .nodes = {"n-1"}, .when = {.until = at(9h)}}};
  Lab lab{rig};
  const JobId job = lab.submit("a", 8, for_ever, {.preemptible = false});
  Policy without = lab.engine().policy();
  without.reservations.clear();
  lab.after(2h).restart(without);
  EXPECT_THAT(lab.outcomes(job), ElementsAre(Outcome::reserved));
}

TEST(ARebuiltEngine, RemembersARefusedStop) {
  Rig rig = a_guest_and_an_owner();
  rig.stop_cost = 20s;
  Lab lab{rig};
  const JobId guest = lab.submit("guest", 8);
  lab.after(2h).submit("owner", 8);
  lab.spare(guest, 1h);
  lab.after(1min).restart();
  EXPECT_EQ(lab.after(2h).runs_of(guest)[0].stop, at(3h));
}

}  // namespace
}  // namespace allot::lab
