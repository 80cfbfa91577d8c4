#include <gmock/gmock.h>

#include "server/jobs/submission.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* teams_a_and_b = "version: 1\nteams: {a: {guarantee: 4}, b: {guarantee: 4}}";

/// Job 1, of team a, holds all the GPUs and has been told to stop for job 2, of team b.
void reclaim(ServerHarness& harness) {
  harness.submit({{"team", "a"}, {"gpus", 8}});
  harness.submit({{"team", "b"}, {"gpus", 4}});
  harness.pass(10min);
  ASSERT_EQ(harness.state(1), "stopping");
}

TEST(Job, ItsOwnExitIsFinal) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}});
  harness.pass(90s);
  harness.exit(id, 3);
  const Json job = harness.job(id);
  EXPECT_EQ(job["state"], "failed");
  EXPECT_EQ(job["exit_code"], 3);
  EXPECT_EQ(job["runs"][0]["outcome"], "finished");
  EXPECT_EQ(job["runs"][0]["end"], 1'800'000'090);
  EXPECT_TRUE(harness.backend.listing.empty());
}

TEST(Job, IsResumedAfterAStopWhateverItsExitCode) {
  ServerHarness harness{teams_a_and_b};
  reclaim(harness);
  EXPECT_EQ(harness.state(2), "waiting");
  harness.exit(1, 0);
  EXPECT_EQ(harness.state(2), "running");
  EXPECT_THAT(harness.get("/jobs/1/why")["runs"][0]["message"], HasSubstr("job 2"));
  harness.exit(2, 0);
  const Environment& environment = harness.backend.launches.back().command.environment;
  EXPECT_EQ(environment.at("ALLOT_RUN_NUMBER"), "2");
  EXPECT_EQ(environment.at("ALLOT_RESUMED"), "1");
  EXPECT_EQ(environment.at("ALLOT_MIN_RUNTIME_END"), std::to_string(1'800'000'000 + 600 + 3600));
  EXPECT_EQ(environment.at("ALLOT_GRACE"), "120");
}

TEST(Job, IsNotResumedIfItSaidThatItIsDone) {
  ServerHarness harness{teams_a_and_b};
  reclaim(harness);
  harness.exit(1, 0, /*done=*/true);
  EXPECT_EQ(harness.state(1), "finished");
}

TEST(Job, IsNotResumedIfItExitedBeforeTheStopReachedIt) {
  ServerHarness harness{teams_a_and_b};
  reclaim(harness);
  harness.backend.told_to_stop.clear();
  harness.exit(1, 5);
  EXPECT_EQ(harness.state(1), "failed");
}

TEST(Job, CancelledWhileStoppingIsNotResumed) {
  ServerHarness harness{teams_a_and_b};
  reclaim(harness);
  harness.order(1, "cancel");
  harness.restart();
  harness.exit(1, 0);
  EXPECT_EQ(harness.state(1), "cancelled");
}

TEST(Job, ALostRunGoesBackInTheQueueAndUsesNoRetry) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}, {"retries", 1}});
  harness.exit(id, std::nullopt);
  EXPECT_EQ(harness.job(id)["runs"][0]["outcome"], "node-failed");
  harness.exit(id, 1);
  EXPECT_EQ(harness.state(id), "running");
  harness.exit(id, 1);
  EXPECT_EQ(harness.state(id), "failed");
}

TEST(Job, AtItsTimeLimitIsStoppedForGoodAndSaysWhy) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}, {"time_limit", "2h"}, {"retries", 3}});
  harness.pass(2h);
  harness.exit(id, 143);
  EXPECT_EQ(harness.state(id), "stopped");
  EXPECT_THAT(harness.job(id)["message"], HasSubstr("time limit"));
}

TEST(Job, OnHoldWaitsAcrossARestartUntilItIsReleased) {
  ServerHarness harness;
  const int first = harness.submit({{"gpus", 8}});
  const int held = harness.submit({{"gpus", 8}});
  harness.order(held, "hold");
  harness.restart();
  harness.exit(first, 0);
  EXPECT_EQ(harness.job(held)["reason"], "on-hold");
  harness.order(held, "release");
  EXPECT_EQ(harness.state(held), "running");
  EXPECT_THAT(harness.order(held, "hold").error(), HasSubstr("is running; only a waiting job"));
}

TEST(Job, ThatIsNotOnHoldIsLeftOutOfARelease) {
  ServerHarness harness;
  harness.submit({{"gpus", 8}});
  const int queued = harness.submit({{"gpus", 8}});
  const int held = harness.submit({{"gpus", 8}, {"on_hold", true}});
  EXPECT_EQ(harness.order(queued, "release").body["changed"].dump(), "[]");
  EXPECT_EQ(harness.order(queued, "release", {{"also", {held}}}).body["changed"].dump(),
            R"([{"id":3,"label":"3","state":"waiting"}])");
}

TEST(Job, GoesFirstOnceItsPriorityIsRaised) {
  ServerHarness harness;
  for (int i = 0; i < 3; ++i) harness.submit({{"gpus", 8}});
  harness.order(3, "priority", {{"priority", 5}});
  harness.restart();
  harness.exit(1, 0);
  EXPECT_EQ(harness.state(3), "running");
}

TEST(Job, ThatIsNotResumableIsNotDrilled) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}, {"resumable", false}});
  EXPECT_THAT(harness.order(id, "drill").error(), HasSubstr("not resumable"));
  EXPECT_EQ(harness.state(id), "running");
}

TEST(Job, ADryRunExplainsAndLeavesNothing) {
  ServerHarness harness;
  harness.submit({{"gpus", 8}});
  const Answered answer =
      harness.ask("POST", "/jobs", {{"gpus", 1}, {"command", Json::array({"true"})}, {"dry_run", true}});
  EXPECT_EQ(answer.body["starts_now"], false);
  EXPECT_EQ(answer.body["reason"], "no-room");
  EXPECT_EQ(harness.get("/jobs")["jobs"].size(), 1);
}

TEST(Team, MayBeLeftOutByAUserWhoHasOnlyOne) {
  ServerHarness harness{"version: 1\nteams: {a: {members: [lin]}, b: {members: [ada]}}"};
  EXPECT_EQ(harness.job(harness.submit({{"gpus", 1}}))["team"], "b");
  harness.restart("version: 1\nteams: {a: {}, b: {}}");
  EXPECT_THAT([&] { harness.submit({{"gpus", 1}}); },
              testing::ThrowsMessage<std::exception>(HasSubstr("choose from a, b")));
}

TEST(Dependency, ThatFailsEndsTheWholeChainAndLaterJobsToo) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  harness.submit({{"gpus", 1}, {"after", Json::array({1})}});
  harness.submit({{"gpus", 1}, {"after", Json::array({2})}});
  harness.restart();
  harness.exit(1, 9);
  harness.submit({{"gpus", 1}, {"after", Json::array({1})}});
  for (const int id : {2, 3, 4}) {
    EXPECT_EQ(harness.state(id), "cancelled");
    EXPECT_EQ(harness.job(id)["message"], "it depends on job 1, which has failed");
  }
}

TEST(Dependency, ThatHasFinishedIsMetAfterARestart) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  harness.submit({{"gpus", 1}});
  const int last = harness.submit({{"gpus", 1}, {"after", {1, 2}}});
  harness.exit(1, 0);
  harness.restart();
  EXPECT_EQ(harness.state(last), "waiting");
  harness.exit(2, 0);
  EXPECT_EQ(harness.state(last), "running");
}

TEST(Array, IsWrittenAsListsRangesAndSteps) {
  EXPECT_THAT(parse_array("7,0-4:2").indexes, ElementsAre(0, 2, 4, 7));
  EXPECT_EQ(parse_array("0-9%2").max_running, 2);
  for (const char* wrong : {"", "3-1", "0-9%", "0-9%0", "1,1", "0-10000", "a", "-1", "0-9:0"}) {
    EXPECT_THROW(parse_array(wrong), BadInput) << wrong;
  }
}

TEST(Array, ItsIdMeansAllItsJobsAndAnIndexMeansOne) {
  ServerHarness harness;
  const int array = harness.submit({{"gpus", 1}, {"array", "5-8%2"}});
  EXPECT_EQ(harness.get("/jobs/1_7")["reason"], "array-full");
  EXPECT_EQ(harness.ask("POST", "/jobs/1_8/cancel").body["changed"].size(), 1);
  EXPECT_EQ(harness.order(array, "cancel").body["changed"].size(), 3);
}

TEST(Restart, ChargesARunToItsTrueEnd) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 2}});
  harness.now += 1h;
  harness.exit_unseen(id, 0);
  harness.now += 5h;
  harness.restart();
  EXPECT_EQ(harness.job(id)["runs"][0]["charged"], 3600);
  EXPECT_EQ(harness.get("/teams")["teams"][0]["used_gpu_hours"], 2);
}

TEST(Restart, KeepsAClaimOnGpusThatAreBeingFreed) {
  ServerHarness harness{teams_a_and_b};
  reclaim(harness);
  harness.backend.told_to_stop.clear();
  harness.restart();
  EXPECT_EQ(harness.job(2)["reason"], "victims-stopping");
  EXPECT_EQ(harness.backend.told_to_stop.size(), 1);
}

TEST(Backend, AStartThatFailsIsRepeatedUnlessTheJobIsCancelled) {
  ServerHarness harness;
  harness.backend.refuses_starts = true;
  const int kept = harness.submit({{"gpus", 1}});
  const int cancelled = harness.submit({{"gpus", 1}});
  harness.order(cancelled, "cancel");
  harness.backend.refuses_starts = false;
  harness.pass(1s);
  ASSERT_EQ(harness.backend.launches.size(), 1);
  EXPECT_EQ(harness.backend.launches[0].run.job, JobId{kept});
  EXPECT_EQ(harness.state(cancelled), "cancelled");
}

TEST(Database, AWriteThatFailsStartsNothingAndLosesNothing) {
  ServerHarness harness;
  harness.submit({{"gpus", 4}});
  store::Database database{harness.folder / "allot.db"};
  database.execute_script("CREATE TRIGGER full BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  EXPECT_EQ(harness.ask("POST", "/jobs", {{"gpus", 4}, {"command", Json::array({"true"})}}).status, 503);
  harness.exit(1, 0);
  EXPECT_EQ(harness.backend.launches.size(), 1);

  database.execute_script("DROP TRIGGER full");
  harness.pass(1s);
  EXPECT_EQ(harness.state(1), "finished");
  EXPECT_EQ(harness.state(harness.submit({{"gpus", 8}})), "running");
}

}  // namespace
}  // namespace allot::server
