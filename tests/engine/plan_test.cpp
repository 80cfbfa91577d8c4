#include <gmock/gmock.h>

#include "engine/lab.hpp"
#include "engine/plan/pool_plan.hpp"
#include "engine/plan/pool_snapshot.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Kept everything{.gpus = no_limit};

/// A planned pool whose advice the test makes up. It begins with a plan that starts nothing.
class Plan : public testing::Test {
 protected:
  Rig rig(int nodes = 1) {
    return {.nodes = nodes,
            .teams = {{.path = "cheap"}, {.path = "dear", .value = 3 * one}, {.path = "peer"}},
            .policy = {.planned_pools = {{.pool = "default"}}},
            .advise = [this](Engine& engine, Time now) {
              if (advice_ && engine.is_due(now)) engine.set_plan(*advice_, now);
            }};
  }

  /// Advises to start a job at once, and that every run gives way.
  void start(Lab& lab, JobId job, Kept kept = {}) {
    advice_ = {.pool = "default", .starts = {{job, Time{}, std::move(kept)}}, .kept = everything};
    for (const allot::Run* run : lab.engine().runs()) advice_->yielding.push_back(run->id);
    lab.engine().set_plan(*advice_, lab.now());
    lab.after(0s);
  }

  JobId run(Lab& lab, const std::string& team, int gpus, JobRequest request = {}) {
    const JobId job = lab.submit(team, gpus, for_ever, std::move(request));
    start(lab, job);
    return job;
  }

  void advise(std::optional<PoolPlan> advice) { advice_ = std::move(advice); }

 private:
  std::optional<PoolPlan> advice_ = PoolPlan{.pool = "default", .kept = everything};
};

TEST_F(Plan, TakesThePlaceOfTheQueue) {
  Lab lab{rig()};
  const JobId first = lab.submit("cheap", 8);
  const JobId second = lab.submit("cheap", 8);
  start(lab.after(1h), second);
  EXPECT_EQ(lab.start_of(second), 1h);
  EXPECT_EQ(lab.after(1h).start_of(first), for_ever);
}

TEST_F(Plan, IsCommittedOnlyForItsFirstStep) {
  Lab lab{rig()};
  const JobId job = lab.submit("cheap", 8);
  advise(PoolPlan{.pool = "default", .starts = {{job, at(3h), everything}}, .kept = everything});
  lab.after(1h);
  EXPECT_EQ(lab.reason<reason::Planned>(job).start, at(3h));
  EXPECT_EQ(lab.engine().explain(job, lab.now())->estimate->start, at(3h));
  advise(PoolPlan{.pool = "default", .kept = everything});
  EXPECT_EQ(lab.after(3h).start_of(job), for_ever);
  EXPECT_EQ(lab.reason<reason::Planned>(job).start, std::nullopt);
  EXPECT_EQ(lab.reason<reason::Planned>(job).horizon, at(12h));
}

TEST_F(Plan, ThatGoesStaleLeavesThePoolToTheQueue) {
  Lab lab{rig()};
  const JobId job = lab.submit("cheap", 8);
  EXPECT_TRUE(lab.engine().plans().at(0).followed);
  advise(std::nullopt);
  EXPECT_EQ(lab.after(1h).start_of(job), 10min);
  EXPECT_FALSE(lab.engine().plans().at(0).followed);
  EXPECT_EQ(lab.engine().plans().at(0).failure, "the last plan is out of date");
}

TEST_F(Plan, ThatFailedLeavesThePoolToTheQueueAtOnce) {
  Lab lab{rig()};
  advise(PoolPlan{.pool = "default", .kept = everything, .failure = "out of memory"});
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 8)), 0s);
  EXPECT_EQ(lab.engine().plans().at(0).failure, "out of memory");
}

TEST_F(Plan, IsIgnoredInAPoolThatIsNotPlanned) {
  Rig plain = rig();
  plain.policy.planned_pools.clear();
  Lab lab{plain};
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 8)), 0s);
  EXPECT_THAT(lab.engine().plans(), IsEmpty());
}

TEST_F(Plan, CannotTakeATeamOverItsLimit) {
  Rig limited = rig();
  limited.teams[1].limit = always(4);
  Lab lab{limited};
  run(lab, "dear", 4);
  const JobId second = run(lab, "dear", 4);
  EXPECT_EQ(lab.after(1h).start_of(second), for_ever);
  EXPECT_EQ(lab.reason<reason::AtLimit>(second).limit, 4_gpus);
}

TEST_F(Plan, StopsARunForAMoreValuableJobOnlyAfterItsMinimum) {
  Lab lab{rig()};
  const JobId cheap = run(lab, "cheap", 8);
  const JobId dear = run(lab.after(5min), "dear", 8);
  EXPECT_EQ(lab.after(2h).start_of(dear), 1h);
  EXPECT_EQ(lab.runs_of(cheap).at(0).gave_way, (GaveWay{dear, PreemptionRule::plan}));
}

TEST_F(Plan, StopsNoRunForAJobOfEqualValueUntilItsTeamHasHadNothingForADay) {
  Lab lab{rig()};
  const JobId first = run(lab, "cheap", 8);
  const JobId starved = run(lab, "peer", 8);
  EXPECT_EQ(lab.after(23h).stops(), 0);
  EXPECT_EQ(lab.after(2h).start_of(starved), 24h);
  EXPECT_EQ(lab.runs_of(first).at(0).gave_way, (GaveWay{starved, PreemptionRule::share}));
}

TEST_F(Plan, GivesATeamOfLowerValueOneRunAfterADayWithout) {
  Lab lab{rig()};
  const JobId dear = run(lab, "dear", 8);
  const std::vector<JobId> cheap = lab.submit_many(3, "cheap", 8);
  EXPECT_EQ(lab.after(24h + 5min).start_of(cheap[0]), 24h);
  start(lab, dear);
  lab.after(20h);
  EXPECT_EQ(lab.runs_of(dear).at(1).start, at(25h));
  EXPECT_EQ(lab.used_by("cheap"), 8h);
}

TEST_F(Plan, StopsNoRunThatAGuaranteeCovers) {
  Rig owned = rig();
  owned.teams[0].guarantee = always(8);
  Lab lab{owned};
  lab.submit("cheap", 8);
  run(lab, "dear", 8);
  EXPECT_EQ(lab.after(days{1}).stops(), 0);
}

TEST_F(Plan, StopsNoRunWhileTheJobFitsOnFreeGpus) {
  Lab lab{rig(2)};
  run(lab, "cheap", 8);
  const JobId dear = lab.after(2h).submit("dear", 8);
  start(lab, dear, {.nodes = {"n-2"}});
  EXPECT_EQ(lab.nodes_of(dear), "n-2:8");
  EXPECT_EQ(lab.stops(), 0);
}

TEST_F(Plan, CannotKeepATeamFromItsGuarantee) {
  Rig owned = rig();
  owned.teams[0].guarantee = always(8);
  Lab lab{owned};
  run(lab, "dear", 8, {.min_runtime = 8h});
  const JobId owner = lab.submit("cheap", 8);
  EXPECT_EQ(lab.after(1h).start_of(owner), 10min);
}

TEST_F(Plan, CannotDelayAnExpressJobAHigherTierOrAReplica) {
  Rig privileged = rig();
  privileged.policy.express = Express{};
  privileged.policy.tiers = {"urgent"};
  privileged.teams[0].tiers = {{"urgent"}};
  Lab lab{privileged};
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 1, 1h, {.min_runtime = 10min})), 0s);
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 1, 1h, {.tier = "urgent"})), 0s);
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 1, 1h, {.service = "chat"})), 0s);
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 1, 1h)), for_ever);
}

TEST_F(Plan, LendsWhatItKeepsIdleToBestEffortJobs) {
  Lab lab{rig()};
  const JobId guest = lab.submit("dear", 8, for_ever, {.tier = "best-effort"});
  EXPECT_EQ(lab.start_of(guest), 0s);
  const JobId charged = run(lab.after(1min), "cheap", 8);
  EXPECT_EQ(lab.after(1s).start_of(charged), 1min);
}

TEST_F(Plan, LetsAJobFillInOnTheNodesThatItDoesNotKeep) {
  Lab lab{rig(2)};
  advise(PoolPlan{.pool = "default", .kept = {.nodes = {"n-1", "no such node"}}});
  EXPECT_EQ(lab.nodes_of(lab.submit("cheap", 8)), "n-2:8");
  EXPECT_EQ(lab.start_of(lab.submit("cheap", 1)), for_ever);
}

TEST_F(Plan, LeavesATeamItsOwnPriorities) {
  Lab lab{rig()};
  const JobId routine = run(lab, "cheap", 8);
  const JobId pressing = lab.submit("cheap", 8, for_ever, {.priority = 1});
  lab.after(2h);
  EXPECT_EQ(lab.runs_of(routine).at(0).gave_way, (GaveWay{pressing, PreemptionRule::priority}));
}

TEST_F(Plan, MakesAGuaranteeTakeBackTheLeastValuableRun) {
  Rig owned = rig(2);
  owned.teams[2].guarantee = always(8);
  Lab lab{owned};
  const JobId cheap = run(lab, "cheap", 8);
  const JobId dear = run(lab, "dear", 8);
  lab.after(2h).submit("peer", 8);
  EXPECT_THAT(lab.outcomes(cheap), ElementsAre(Outcome::preempted));
  EXPECT_THAT(lab.outcomes(dear), ElementsAre(Outcome::running));
}

std::vector<Thousandths> values_in(Lab& lab, std::size_t most_jobs) {
  std::vector<Thousandths> values;
  for (const PoolSnapshot::Waiting& job : lab.engine().snapshot("default", most_jobs, lab.now()).waiting) {
    values.push_back(job.value);
  }
  return values;
}

TEST_F(Plan, IsMadeFromTheMostValuableOfALongQueue) {
  Lab lab{rig()};
  lab.submit_many(500, "cheap", 1);
  lab.submit_many(500, "dear", 2);
  EXPECT_THAT(values_in(lab, 4), ElementsAre(3 * one, 3 * one, one, one));
}

TEST_F(Plan, ValuesATierOnlyAsFarAsItIsGranted) {
  Rig tiered = rig();
  tiered.policy.tiers = {"production", "urgent"};
  tiered.teams[0].tiers = {{"production", 4_gpus}};
  tiered.teams[1].guarantee = always(8);
  Lab lab{tiered};
  lab.submit("dear", 8);
  lab.submit_many(2, "cheap", 4, for_ever, {.tier = "production"});
  lab.submit("cheap", 1, for_ever, {.tier = "best-effort"});
  lab.submit("peer", 2, for_ever, {.priority = 1000, .min_runtime = 8h, .time_limit = 9h, .deadline = at(1h)});
  EXPECT_THAT(values_in(lab, 10), ElementsAre(4 * one, one, one));
}

}  // namespace
}  // namespace allot::lab
