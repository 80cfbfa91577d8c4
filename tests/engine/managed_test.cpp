// What a cluster's own manager does to the engine: it starts runs, refuses stops, and takes nodes away.

#include <gmock/gmock.h>

#include "engine/lab.hpp"
#include "engine/plan/pool_snapshot.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Rig shared_nodes(int nodes = 1) {
  return {.nodes = nodes, .teams = {{"guest"}, {.path = "owner", .guarantee = always(8)}}, .stop_cost = 1min};
}

TEST(Adopt, OverfillsANodeWhichTakesNothingUntilThereIsRoom) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 6, 1h);
  const JobId outsider = lab.submit("a", 4, 2h);
  lab.engine().set_on_hold(outsider, true, lab.now());
  EXPECT_EQ(lab.adopt(outsider, {{"n-1", {3_gpus}}, {"n-1", {1_gpus}}}).pool, "default");
  EXPECT_EQ(lab.nodes_of(outsider), "n-1:4");
  const JobId small = lab.submit("a", 1);
  EXPECT_EQ(lab.status("a").in_use, 10_gpus);
  lab.after(10min).restart();
  EXPECT_EQ(lab.status("a").in_use, 10_gpus);
  EXPECT_EQ(lab.after(3h).start_of(small), 1h);
  EXPECT_EQ(lab.engine().nodes(lab.now()).at(0).free, 7_gpus);
}

TEST(Adopt, TakesThePlaceOfItsOwnClaimAndEndsThoseInItsWay) {
  Lab lab{shared_nodes()};
  lab.submit("guest", 8);
  const JobId first = lab.after(2h).submit("owner", 4);
  const JobId second = lab.submit("owner", 4);
  ASSERT_EQ(lab.engine().claims().size(), 2);
  lab.adopt(first, {{"n-1", {6_gpus}}});
  EXPECT_THAT(lab.engine().claims(), IsEmpty());
  EXPECT_EQ(lab.status("owner").in_use, 6_gpus);
  EXPECT_EQ(lab.after(30min).start_of(second), for_ever);
}

TEST(Adopt, OutlivesAJobThatItWasToFollow) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 7);
  const JobId earlier = lab.submit("a", 8);
  const JobId later = lab.submit("a", 1, 1h, {.after = {earlier}});
  lab.adopt(later, {{"n-1", {1_gpus}}});
  lab.restart();
  EXPECT_THAT(lab.engine().withdraw(earlier, lab.now()), IsEmpty());
  EXPECT_THAT(lab.after(2h).outcomes(later), ElementsAre(Outcome::finished));
}

TEST(Adopt, HoldsNothingOnAnUnknownNode) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 4, 1min);
  const JobId elsewhere = lab.submit("a", 8);
  lab.adopt(elsewhere, {{"unknown", {8_gpus}}});
  EXPECT_EQ(lab.after(1h).status("a").in_use, 0_gpus);
  EXPECT_EQ(lab.start_of(lab.submit("a", 8)), 1h);
}

TEST(Spare, SendsTheJobToOtherVictims) {
  Lab lab{shared_nodes(2)};
  const JobId older = lab.submit("guest", 8);
  const JobId younger = lab.submit("guest", 8);
  const JobId owner = lab.after(2h).submit("owner", 8);
  ASSERT_THAT(lab.outcomes(younger), ElementsAre(Outcome::preempted));
  lab.after(5s).spare(younger, 1h);
  EXPECT_EQ(lab.after(5min).start_of(owner), 2h + 65s);
  EXPECT_THAT(lab.outcomes(older), ElementsAre(Outcome::preempted));
  EXPECT_THAT(lab.outcomes(younger), ElementsAre(Outcome::running));
  EXPECT_FALSE(lab.runs_of(younger).at(0).gave_way);
}

TEST(Spare, LeavesTheJobWaitingIfThereAreNone) {
  Lab lab{shared_nodes()};
  const JobId guest = lab.submit("guest", 8);
  const JobId owner = lab.after(2h).submit("owner", 4);
  lab.submit("owner", 4);
  lab.spare(guest, 30min);
  EXPECT_THAT(lab.engine().claims(), IsEmpty());
  const auto why = lab.reason<reason::MinimumRuntimes>(owner);
  EXPECT_THAT(why.victims, ElementsAre(guest));
  EXPECT_EQ(why.until, at(2h + 30min));
  EXPECT_FALSE(lab.engine().starts_by(owner));
  EXPECT_EQ(lab.after(1h).start_of(owner), 2h + 31min);
}

TEST(Spare, PutsOffTheStopsThatAreForNoJob) {
  const auto stop_after_sparing = [](Rig rig, const JobRequest& request) {
    rig.stop_cost = 1min;
    Lab lab{std::move(rig)};
    const JobId job = lab.submit("a", 8, for_ever, request);
    lab.after(2h).spare(job, 30min);
    const allot::Run run = lab.after(1h).runs_of(job).at(0);
    EXPECT_EQ(run.stop, at(2h + 30min));
    return run.outcome;
  };
  EXPECT_EQ(stop_after_sparing({.teams = {{"a"}}}, {.time_limit = 2h}), Outcome::time_limit);
  EXPECT_EQ(stop_after_sparing({.teams = {{"a"}}, .cluster = {.outages = {{.nodes = {"n-1"}, .from = at(2h)}}}}, {}),
            Outcome::drained);
  const Amount falling{{.gpus = 4_gpus, .when = {.from = at(2h)}}};
  EXPECT_EQ(stop_after_sparing({.teams = {{.path = "a", .limit = falling}}}, {}), Outcome::limit);
  const Budget budget{.amount = 16h, .then = WhenSpent::wait};
  EXPECT_EQ(stop_after_sparing({.teams = {{.path = "a", .budget = budget}}}, {}), Outcome::budget);
}

TEST(Spare, HoldsAgainstAScalerButNotAgainstCancelling) {
  Lab lab{{.teams = {{"a"}}}};
  const RunId run = lab.runs_of(lab.submit("a", 8)).at(0).id;
  Engine& engine = lab.engine();
  EXPECT_FALSE(engine.spare(run, at(1h), lab.now()));
  engine.stop(run, Outcome::scaled, lab.now());
  EXPECT_TRUE(engine.spare(run, at(1h), lab.now()));
  EXPECT_FALSE(engine.stop(run, Outcome::scaled, lab.now()).stop);
  EXPECT_EQ(engine.decide(lab.now()).wake, at(1h));
  EXPECT_TRUE(engine.stop(run, Outcome::cancelled, lab.now()).stop);
  EXPECT_FALSE(engine.spare(run, at(1h), lab.now()));
}

TEST(Member, SkipsTheListOfMembersAndNothingElse) {
  Lab lab{{.teams = {{.path = "a", .members = {{"ada"}}, .max_priority = 1}}}};
  JobRequest request{.team = "a", .user = "lin"};
  const auto is_admitted = [&](Authority authority) {
    return std::holds_alternative<Job>(lab.engine().admit({}, request, lab.now(), authority));
  };
  EXPECT_FALSE(is_admitted(Authority::user));
  EXPECT_TRUE(is_admitted(Authority::member));
  request.priority = 2;
  EXPECT_FALSE(is_admitted(Authority::member));
}

TEST(WaitsFor, EndsAClaimAndKeepsTheJobOutOfTheQueue) {
  Lab lab{shared_nodes()};
  lab.submit("guest", 8, for_ever, {.resumable = false, .max_loss = unlimited});
  const JobId owner = lab.after(2h).submit("owner", 8);
  lab.engine().set_waits_for(owner, "its volume", lab.now());
  lab.after(1h).restart();
  EXPECT_EQ(lab.reason<reason::NotReady>(owner).waits_for, "its volume");
  EXPECT_FALSE(lab.engine().explain(owner, lab.now())->estimate);
  lab.engine().set_waits_for(owner, "", lab.now());
  EXPECT_EQ(lab.after(0s).start_of(owner), 3h);
}

TEST(WaitsFor, CountsOnceTheRunHasEnded) {
  Lab lab{shared_nodes()};
  const JobId guest = lab.submit("guest", 8);
  lab.engine().set_waits_for(guest, "a new pod", lab.now());
  EXPECT_EQ(lab.after(2h).stops(), 0);
  lab.submit("owner", 8, 1h);
  EXPECT_EQ(lab.after(2h).reason<reason::NotReady>(guest).waits_for, "a new pod");
}

TEST(LimitPerRun, GivesEachRunTheWholeTimeLimit) {
  Lab lab{shared_nodes()};
  const JobId guest = lab.submit("guest", 8, for_ever, {.time_limit = 3h, .limit_per_run = true});
  lab.after(2h).submit("owner", 8, 1h);
  lab.after(2h).restart();
  const PoolSnapshot::Work work = lab.engine().snapshot("default", 8, lab.now()).running.at(0);
  EXPECT_EQ(work.ran - work.forgiven, 59min);
  const allot::Run second = lab.after(4h).runs_of(guest).at(1);
  EXPECT_EQ(second.outcome, Outcome::time_limit);
  EXPECT_EQ(second.stop, second.start + 3h);
  EXPECT_EQ(lab.engine().find(guest), nullptr);
}

TEST(Nodes, MayAllVanishAndComeBack) {
  Lab lab{shared_nodes()};
  const Cluster cluster = lab.engine().cluster();
  const JobId guest = lab.submit("guest", 8, 3h);
  const JobId owner = lab.after(2h).submit("owner", 8);
  lab.restart(std::nullopt, Cluster{});
  EXPECT_NO_THROW(std::get<reason::NoSuitableNodes>(lab.engine().explain(owner, lab.now()).value().reason));
  EXPECT_THAT(lab.verdict("guest", 1), HasSubstr("the cluster has no nodes"));
  EXPECT_THAT(lab.engine().nodes(lab.now()), IsEmpty());
  lab.after(1h).adopt(guest, {{"n-1", {8_gpus}}});
  lab.after(1min).restart(std::nullopt, cluster);
  EXPECT_EQ(lab.status("guest").in_use, 8_gpus);
  EXPECT_EQ(lab.after(1h).start_of(owner), 3h + 11min);
}

TEST(Nodes, TakeTheirRunsToAnotherPoolOrOutOfTheBooks) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 8, 2h);
  Cluster cluster = lab.engine().cluster();
  cluster.nodes[0].pool = "renamed";
  lab.after(1h).restart(std::nullopt, cluster);
  EXPECT_EQ(lab.status("a").in_use, 8_gpus);
  EXPECT_EQ(lab.status("a").used, 8h);
  cluster.nodes[0].name = "other";
  lab.restart(std::nullopt, cluster);
  EXPECT_EQ(lab.status("a").in_use, 0_gpus);
  EXPECT_EQ(lab.start_of(lab.submit("a", 8)), 1h);
  EXPECT_EQ(lab.after(2h).status("a").in_use, 8_gpus);
}

}  // namespace
}  // namespace allot::lab
