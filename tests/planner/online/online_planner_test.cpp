#include "planner/online/online_planner.hpp"

#include <stdexcept>

#include <gmock/gmock.h>

#include "engine/lab.hpp"
#include "engine/plan/pool_plan.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;

class PlannedPool : public testing::Test {
 protected:
  Rig rig(int nodes = 1) {
    return {.nodes = nodes,
            .teams = {{.path = "cheap"}, {.path = "dear", .value = 3 * one}, {.path = "peer"}, {.path = "product"}},
            .policy = {.planned_pools = {{.pool = "default"}}},
            .advise = [this](Engine& engine, Time now) {
              online_planner_.advise(engine, [&](Duration step, int steps) { return outlooks(now, step, steps); }, now);
            }};
  }

  /// With a service that will want `replicas` of one GPU from `from` on.
  Rig serving(int replicas, Duration from) {
    Rig made = rig();
    made.policy.services = {{.name = "chat", .replica = {.team = "product", .resources = {1_gpus}}}};
    demand_ = [=](Time time) { return time >= at(from) ? replicas : 0; };
    return made;
  }

  void usually_takes(const std::string& team, const std::string& user, Duration duration) {
    for (int past = 0; past < 5; ++past) online_planner_.learn({.team = team, .user = user}, duration);
  }

  void break_the_outlook() {
    demand_ = [](Time) -> int { throw std::runtime_error{"no forecast"}; };
  }
  [[nodiscard]] int plans_made() const { return asked_; }

 private:
  std::vector<Outlook> outlooks(Time now, Duration step, int steps) {
    ++asked_;
    Outlook outlook{"chat"};
    for (int index = 0; index < steps; ++index) outlook.replicas.push_back(demand_(now + index * step));
    return {outlook};
  }

  OnlinePlanner online_planner_;
  std::function<int(Time)> demand_;
  int asked_ = 0;
};

TEST_F(PlannedPool, StartsTheMoreValuableJobFirst) {
  Lab lab{rig()};
  lab.submit("peer", 8, 30min);
  const JobId cheap = lab.submit("cheap", 8, 2h);
  const JobId dear = lab.submit("dear", 8, 2h);
  EXPECT_EQ(lab.after(5h).start_of(dear), 30min);
  EXPECT_EQ(lab.start_of(cheap), 150min);
}

TEST_F(PlannedPool, StopsTheLeastValuableRunWhenItsMinimumEnds) {
  Rig three = rig(2);
  three.teams[2].value = 2 * one;
  Lab lab{three};
  const JobId cheap = lab.submit("cheap", 8);
  lab.submit("peer", 8);
  const JobId dear = lab.after(5min).submit("dear", 8);
  EXPECT_EQ(lab.reason<reason::Planned>(dear).start, at(65min));
  EXPECT_EQ(lab.after(days{1}).start_of(dear), 1h);
  EXPECT_EQ(lab.runs_of(cheap).at(0).gave_way, (GaveWay{dear, PreemptionRule::plan}));
  EXPECT_EQ(lab.stops(), 1);
}

TEST_F(PlannedPool, StopsNothingForASlightlyGreaterValueUntilATeamHasStarvedForADay) {
  Rig close = rig();
  close.teams[1].value = one + 100;
  Lab lab{close};
  lab.submit("cheap", 8);
  const JobId starved = lab.submit("dear", 8);
  EXPECT_EQ(lab.after(days{1} - 1s).stops(), 0);
  EXPECT_EQ(lab.after(1s).start_of(starved), days{1});
}

TEST_F(PlannedPool, TellsAStartFromHowLongTheUsersJobsTake) {
  usually_takes("dear", "ada", 3h);
  Lab lab{rig()};
  lab.submit("dear", 8, 3h, {.user = "ada"});
  const JobId next = lab.submit("cheap", 8);
  EXPECT_EQ(lab.reason<reason::Planned>(next).start, at(3h));
  EXPECT_EQ(lab.after(4h).start_of(next), 3h);
}

TEST_F(PlannedPool, SaysWhenAJobIsBeyondTheHorizon) {
  usually_takes("dear", "", 20h);
  Lab lab{rig()};
  lab.submit("dear", 8, 20h);
  const JobId next = lab.submit("cheap", 8);
  EXPECT_EQ(lab.reason<reason::Planned>(next).start, std::nullopt);
  EXPECT_FALSE(lab.engine().explain(next, lab.now())->estimate);
}

TEST_F(PlannedPool, KeepsANodeForALargeJobButLetsAShortOneIn) {
  usually_takes("dear", "", 50min);
  usually_takes("cheap", "", 5h);
  usually_takes("peer", "", 20min);
  Lab lab{rig()};
  lab.submit("dear", 4, 50min);
  const JobId large = lab.submit("dear", 8, 50min);
  const JobId slow = lab.submit("cheap", 4, 5h);
  const JobId quick = lab.submit("peer", 4, 20min);
  lab.after(3h);
  EXPECT_EQ(lab.start_of(quick), 0s);
  EXPECT_EQ(lab.start_of(large), 50min);
  EXPECT_EQ(lab.start_of(slow), 100min);
}

TEST_F(PlannedPool, StartsAJobOnSeveralNodesWhenAllAreReady) {
  Lab lab{rig(3)};
  lab.submit("cheap", 8);
  lab.submit("dear", 8);
  lab.after(30min).submit("cheap", 8);
  const JobId gang = lab.submit("dear", 12, for_ever, {.nodes = 2});
  EXPECT_EQ(lab.after(3h).start_of(gang), 90min);
  EXPECT_EQ(lab.nodes_of(gang), "n-1:6 n-3:6");
}

TEST_F(PlannedPool, PlansAJobOnlyOnTheNodesThatSuitIt) {
  usually_takes("dear", "", 2h);
  Rig mixed = rig(0);
  mixed.cluster.nodes = {{.name = "old", .capacity = {4_gpus}, .model = "A100"},
                         {.name = "new", .capacity = {8_gpus}, .model = "H100"}};
  Lab lab{mixed};
  lab.submit("dear", 8, 2h);
  const JobId choosy = lab.submit("dear", 4, 2h, {.gpu_models = {"H100"}});
  EXPECT_EQ(lab.reason<reason::Planned>(choosy).start, at(2h));
  EXPECT_EQ(lab.nodes_of(lab.submit("cheap", 4)), "old:4");
}

TEST_F(PlannedPool, GivesTheGpusOfAJobThatLacksCpusToAnother) {
  Rig few_cpus = rig(0);
  few_cpus.cluster.nodes = {{.name = "n", .capacity = {8_gpus, 4000, plenty}}};
  Lab lab{few_cpus};
  lab.submit("dear", 4, for_ever, {.resources = {.cpus = 4000}});
  lab.submit("dear", 4, for_ever, {.resources = {.cpus = 4000}});
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 4)), 0s);
}

TEST_F(PlannedPool, PlansAJobAfterAServicesPeakIfItCouldNotBeStoppedBeforeIt) {
  usually_takes("dear", "", 6h);
  Lab lab{serving(8, 3h)};
  const JobId stubborn = lab.submit("dear", 8, 6h, {.min_runtime = 6h});
  const JobId obliging = lab.submit("dear", 8, 6h);
  EXPECT_EQ(lab.start_of(stubborn), for_ever);
  EXPECT_EQ(lab.start_of(obliging), 0s);
}

TEST_F(PlannedPool, GivesNoUserMoreAtAnotherTeamsExpense) {
  const auto start_of_rival = [this](const JobRequest& request) {
    Lab lab{rig()};
    lab.submit("peer", 8, 30min);
    lab.submit_many(3, "cheap", 8, 1h, request);
    const JobId rival = lab.submit("dear", 8, 3h);
    lab.after(days{1});
    EXPECT_THAT(lab.outcomes(rival), ElementsAre(Outcome::finished));
    return lab.start_of(rival);
  };
  EXPECT_EQ(start_of_rival({}), 30min);
  EXPECT_EQ(start_of_rival({.priority = 1'000'000}), 30min);
  EXPECT_EQ(start_of_rival({.deadline = at(90min)}), 30min);
  EXPECT_EQ(start_of_rival({.time_limit = 1min}), 30min);
  EXPECT_EQ(start_of_rival({.time_limit = days{30}}), 30min);
  EXPECT_EQ(start_of_rival({.min_runtime = 8h}), 30min);
  EXPECT_EQ(start_of_rival({.min_runtime = 1s}), 30min);
}

TEST_F(PlannedPool, LetsPriorityAndDeadlineOrderATeamsOwnJobs) {
  Lab lab{rig()};
  lab.submit("dear", 8, 1h);
  const JobId plain = lab.submit("cheap", 8, 30min);
  const JobId dated = lab.submit("cheap", 8, 30min, {.deadline = at(5h)});
  const JobId pressing = lab.submit("cheap", 8, 30min, {.priority = 1});
  lab.after(3h);
  EXPECT_EQ(lab.start_of(pressing), 1h);
  EXPECT_EQ(lab.start_of(dated), 90min);
  EXPECT_EQ(lab.start_of(plain), 2h);
}

TEST_F(PlannedPool, AlternatesBetweenTeamsOfEqualValue) {
  Lab lab{rig()};
  lab.submit_many(30, "cheap", 8, 1h, {.priority = 100});
  lab.submit_many(30, "peer", 8, 1h);
  lab.after(20h);
  EXPECT_EQ(lab.used_by("peer"), lab.used_by("cheap"));
}

TEST_F(PlannedPool, LeavesALowValueTeamItsGuaranteeAndNoMore) {
  Rig owned = rig(2);
  owned.teams[0].guarantee = always(4);
  Lab lab{owned};
  lab.submit_many(10, "dear", 4);
  lab.submit_many(10, "cheap", 4);
  lab.submit_many(10, "peer", 4);
  lab.after(days{2});
  EXPECT_EQ(lab.status("cheap").in_use, 4_gpus);
  EXPECT_EQ(lab.status("peer").in_use, 0_gpus);
}

TEST_F(PlannedPool, FallsBackOnTheQueueWhenPlanningFails) {
  Lab lab{serving(0, 0s)};
  break_the_outlook();
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 8)), 0s);
  EXPECT_FALSE(lab.engine().plans().at(0).followed);
  EXPECT_EQ(lab.engine().plans().at(0).failure, "planning failed: no forecast");
}

TEST_F(PlannedPool, PlansAgainOnlyWhenSomethingIsDue) {
  Lab lab{serving(0, 0s)};
  lab.submit_many(2, "cheap", 8);
  const int before = plans_made();
  for (int look = 0; look < 100; ++look) lab.after(1s);
  EXPECT_EQ(plans_made(), before);
  lab.after(10min);
  EXPECT_GT(plans_made(), before);
}

TEST_F(PlannedPool, GoesOnAfterARestart) {
  Lab lab{rig()};
  lab.submit("cheap", 8);
  const JobId dear = lab.submit("dear", 8);
  lab.after(20min).restart();
  EXPECT_TRUE(lab.engine().plans().at(0).followed);
  EXPECT_EQ(lab.after(1h).start_of(dear), 1h);
}

}  // namespace
}  // namespace allot::lab
