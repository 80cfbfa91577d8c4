#include "simulator/simulation.hpp"

#include <gmock/gmock.h>

#include "simulator/job_history.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TraceJob job(std::string team, int gpus, Duration submit, Duration duration, JobRequest request = {}) {
  request.team = std::move(team);
  request.resources.gpus = Gpus{gpus};
  return {.submit = Time{submit}, .duration = duration, .request = std::move(request)};
}

Cluster nodes(int count, std::vector<Outage> outages = {}) {
  Cluster cluster{.outages = std::move(outages)};
  for (int i = 1; i <= count; ++i) cluster.nodes.push_back({.name = std::to_string(i), .capacity = {8_gpus}});
  return cluster;
}

Policy guaranteed(int a, int b) {
  return {.teams = {{.path = "a", .guarantee = {{Gpus{a}}}}, {.path = "b", .guarantee = {{Gpus{b}}}}}};
}

/// Each run as "job start-end nodes", in minutes.
std::vector<std::string> told(const ReplayResult& result) {
  std::vector<std::string> lines;
  for (const Run& run : result.runs) {
    std::string line = std::to_string(number(run.job)) + " " + std::to_string(run.start.time_since_epoch() / 1min) +
                       "-" + std::to_string(run.end->time_since_epoch() / 1min);
    for (const Part& part : run.parts) line += " " + part.node + ":" + std::to_string(part.resources.gpus.count());
    lines.push_back(line);
  }
  return lines;
}

ReplayResult replay(Policy policy, Cluster cluster, const std::vector<TraceJob>& trace,
                    const SimulationOptions& options = {}) {
  return Simulation{std::move(policy), std::move(cluster), trace, options}.finish();
}

TEST(Simulation, AStopAndARestartEachCostTheirTime) {
  const ReplayResult result = replay(guaranteed(0, 8), nodes(1), {job("a", 8, 0s, 3h), job("b", 8, 2h, 1h)},
                                     {.stop_cost = 1min, .restart_cost = 5min});
  EXPECT_THAT(told(result), ElementsAre("1 0-121 1:8", "2 121-181 1:8", "1 181-246 1:8"));
}

TEST(Simulation, AStopCostsAtMostTheJobsGrace) {
  const ReplayResult result = replay(guaranteed(0, 8), nodes(1),
                                     {job("a", 8, 0s, 3h, {.grace = 1min}), job("b", 8, 2h, 1h)}, {.stop_cost = 1h});
  EXPECT_EQ(result.runs[0].end, Time{121min});
}

TEST(Simulation, ARunOnAFailedNodeLosesItsOwnProgress) {
  const Outage failure{{"1"}, OutageKind::failure, Time{1h}, Time{2h}};
  EXPECT_THAT(told(replay(guaranteed(0, 0), nodes(1, {failure}), {job("a", 8, 0s, 90min)})),
              ElementsAre("1 0-60 1:8", "1 120-211 1:8"));
}

TEST(Simulation, CutsRunsOffAtUntilAndLeavesOutLaterJobs) {
  const ReplayResult result =
      replay(guaranteed(0, 0), nodes(1), {job("a", 1, 3h, 1h), job("a", 8, 0s, 9h)}, {.until = Time{2h}});
  EXPECT_THAT(told(result), ElementsAre("2 0-120 1:8"));
  EXPECT_EQ(result.runs[0].outcome, Outcome::running);
  EXPECT_EQ(result.jobs.size(), 1);
}

TEST(Simulation, JobsThatUndoEachOthersWorkStillFinish) {
  const JobRequest forgetful{.checkpoints = false, .max_loss = unlimited};
  const ReplayResult result =
      replay(guaranteed(0, 0), nodes(1), {job("a", 8, 0s, 99h, forgetful), job("b", 8, 0s, 99h, forgetful)});
  EXPECT_TRUE(result.jobs[0].ended && result.jobs[1].ended);
  EXPECT_EQ(result.runs[0].lost, *result.runs[0].stop - result.runs[0].start);
  EXPECT_EQ(result.jobs[0].useful, 99h);
}

TEST(Simulation, AJobEndsWithTheRefusedJobThatItDependsOn) {
  const ReplayResult result = replay(
      guaranteed(0, 0), nodes(1),
      {job("a", 1, 0s, 1h, {.after = {JobId{2}}}), job("a", 9, 1h, 1h), job("a", 1, 2h, 1h, {.after = {JobId{1}}})});
  EXPECT_TRUE(result.runs.empty());
  EXPECT_EQ(result.jobs[0].ended, Time{1h});
  EXPECT_TRUE(result.jobs[1].refusal);
  EXPECT_EQ(result.jobs[2].state, JobState::cancelled);
}

TEST(Baseline, TheHeadOfTheQueueBlocks) {
  const std::vector trace{job("a", 4, 0s, 1h), job("a", 8, 1min, 2h), job("b", 1, 2min, 1h)};
  EXPECT_THAT(told(replay(guaranteed(4, 4), nodes(1), trace, {.strategy = StrategyKind::fifo})),
              ElementsAre("1 0-60 1:4", "2 60-180 1:8", "3 180-240 1:1"));
}

TEST(Baseline, ARemainderGoesOnTheEmptiestOtherNode) {
  const std::vector trace{job("a", 4, 0s, 1h), job("a", 10, 0s, 1h)};
  EXPECT_THAT(told(replay(guaranteed(0, 0), nodes(3), trace, {.strategy = StrategyKind::fifo})),
              ElementsAre("1 0-60 1:4", "2 0-60 2:8 3:2"));
}

TEST(Baseline, PrivateNodesAreNeverLentAndTheShortestJobMayGoFirst) {
  const std::vector trace{job("b", 8, 0s, 2h), job("b", 8, 0s, 1h), job("a", 8, 0s, 1h)};
  const ReplayResult result = replay(guaranteed(4, 8), nodes(2), trace, {.strategy = StrategyKind::sjf_static});
  EXPECT_THAT(told(result), ElementsAre("2 0-60 1:8", "1 60-180 1:8"));
  EXPECT_EQ(result.jobs[2].refusal, "it does not fit on the private nodes of team a");
}

TEST(JobHistory, TellsEachWaitStartAndEnd) {
  const std::vector trace{job("a", 8, 0s, 3h), job("b", 8, 1min, 1h)};
  Simulation simulation{guaranteed(0, 8), nodes(1), trace, {}};
  const JobHistory job_history = follow(simulation, JobId{2});
  ASSERT_EQ(job_history.events.size(), 4);
  EXPECT_EQ(std::get<reason::MinimumRuntimes>(std::get<Explanation>(job_history.events[0].what).reason).until,
            Time{10min});
  EXPECT_TRUE(std::holds_alternative<reason::VictimsStopping>(std::get<Reason>(job_history.events[1].what)));
  EXPECT_EQ(std::get<JobHistory::Started>(job_history.events[2].what).run.start, Time{10min + 20s});
  EXPECT_EQ(job_history.job.state, JobState::finished);
}

}  // namespace
}  // namespace allot
