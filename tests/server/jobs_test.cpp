#include <gmock/gmock.h>

#include "server/office.hpp"
#include "server/submission.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* two_teams = "version: 1\nteams: {a: {guarantee: 4}, b: {guarantee: 4}}";

/// Job 1, of team a, holds all the GPUs and has been told to stop for job 2, of team b.
void reclaim(Office& office) {
  office.submit({{"team", "a"}, {"gpus", 8}});
  office.submit({{"team", "b"}, {"gpus", 4}});
  office.pass(10min);
  ASSERT_EQ(office.state(1), "stopping");
}

TEST(Job, ItsOwnExitIsFinal) {
  Office office;
  const int id = office.submit({{"gpus", 1}});
  office.pass(90s);
  office.exit(id, 3);
  const Json job = office.job(id);
  EXPECT_EQ(job["state"], "failed");
  EXPECT_EQ(job["exit_code"], 3);
  EXPECT_EQ(job["runs"][0]["outcome"], "finished");
  EXPECT_EQ(job["runs"][0]["end"], 1'800'000'090);
  EXPECT_TRUE(office.backend.listing.empty());
}

TEST(Job, IsResumedAfterAStopWhateverItsExitCode) {
  Office office{two_teams};
  reclaim(office);
  EXPECT_EQ(office.state(2), "waiting");
  office.exit(1, 0);
  EXPECT_EQ(office.state(2), "running");
  EXPECT_THAT(office.get("/jobs/1/why")["runs"][0]["message"], HasSubstr("job 2"));
  office.exit(2, 0);
  const Environment& environment = office.backend.launches.back().command.environment;
  EXPECT_EQ(environment.at("ALLOT_RUN_NUMBER"), "2");
  EXPECT_EQ(environment.at("ALLOT_RESUMED"), "1");
  EXPECT_EQ(environment.at("ALLOT_MIN_RUNTIME_END"), std::to_string(1'800'000'000 + 600 + 3600));
  EXPECT_EQ(environment.at("ALLOT_GRACE"), "120");
}

TEST(Job, IsNotResumedIfItSaidThatItIsDone) {
  Office office{two_teams};
  reclaim(office);
  office.exit(1, 0, /*done=*/true);
  EXPECT_EQ(office.state(1), "finished");
}

TEST(Job, IsNotResumedIfItExitedBeforeTheStopReachedIt) {
  Office office{two_teams};
  reclaim(office);
  office.backend.told_to_stop.clear();
  office.exit(1, 5);
  EXPECT_EQ(office.state(1), "failed");
}

TEST(Job, CancelledWhileStoppingIsNotResumed) {
  Office office{two_teams};
  reclaim(office);
  office.order(1, "cancel");
  office.restart();
  office.exit(1, 0);
  EXPECT_EQ(office.state(1), "cancelled");
}

TEST(Job, ALostRunGoesBackInLineAndUsesNoRetry) {
  Office office;
  const int id = office.submit({{"gpus", 1}, {"retries", 1}});
  office.exit(id, std::nullopt);
  EXPECT_EQ(office.job(id)["runs"][0]["outcome"], "node-failed");
  office.exit(id, 1);
  EXPECT_EQ(office.state(id), "running");
  office.exit(id, 1);
  EXPECT_EQ(office.state(id), "failed");
}

TEST(Job, AtItsTimeLimitIsStoppedForGoodAndSaysWhy) {
  Office office;
  const int id = office.submit({{"gpus", 1}, {"time_limit", "2h"}, {"retries", 3}});
  office.pass(2h);
  office.exit(id, 143);
  EXPECT_EQ(office.state(id), "stopped");
  EXPECT_THAT(office.job(id)["message"], HasSubstr("time limit"));
}

TEST(Job, OnHoldWaitsAcrossARestartUntilItIsReleased) {
  Office office;
  const int first = office.submit({{"gpus", 8}});
  const int held = office.submit({{"gpus", 8}});
  office.order(held, "hold");
  office.restart();
  office.exit(first, 0);
  EXPECT_EQ(office.job(held)["reason"], "on-hold");
  office.order(held, "release");
  EXPECT_EQ(office.state(held), "running");
  EXPECT_THAT(office.order(held, "hold").error(), HasSubstr("is running; only a waiting job"));
}

TEST(Job, GoesFirstOnceItsPriorityIsRaised) {
  Office office;
  for (int i = 0; i < 3; ++i) office.submit({{"gpus", 8}});
  office.order(3, "priority", {{"priority", 5}});
  office.restart();
  office.exit(1, 0);
  EXPECT_EQ(office.state(3), "running");
}

TEST(Job, ThatIsNotResumableIsNotDrilled) {
  Office office;
  const int id = office.submit({{"gpus", 1}, {"resumable", false}});
  EXPECT_THAT(office.order(id, "drill").error(), HasSubstr("not resumable"));
  EXPECT_EQ(office.state(id), "running");
}

TEST(Job, ADryRunExplainsAndLeavesNothing) {
  Office office;
  office.submit({{"gpus", 8}});
  const Answered answer =
      office.ask("POST", "/jobs", {{"gpus", 1}, {"command", Json::array({"true"})}, {"dry_run", true}});
  EXPECT_EQ(answer.body["starts_now"], false);
  EXPECT_EQ(answer.body["reason"], "no-room");
  EXPECT_EQ(office.get("/jobs")["jobs"].size(), 1);
}

TEST(Team, MayBeLeftOutByAUserWhoHasOnlyOne) {
  Office office{"version: 1\nteams: {a: {members: [lin]}, b: {members: [ada]}}"};
  EXPECT_EQ(office.job(office.submit({{"gpus", 1}}))["team"], "b");
  office.restart("version: 1\nteams: {a: {}, b: {}}");
  EXPECT_THAT([&] { office.submit({{"gpus", 1}}); },
              testing::ThrowsMessage<std::exception>(HasSubstr("choose from a, b")));
}

TEST(Dependency, ThatFailsEndsTheWholeChainAndLaterJobsToo) {
  Office office;
  office.submit({{"gpus", 1}});
  office.submit({{"gpus", 1}, {"after", Json::array({1})}});
  office.submit({{"gpus", 1}, {"after", Json::array({2})}});
  office.restart();
  office.exit(1, 9);
  office.submit({{"gpus", 1}, {"after", Json::array({1})}});
  for (const int id : {2, 3, 4}) {
    EXPECT_EQ(office.state(id), "cancelled");
    EXPECT_EQ(office.job(id)["message"], "it depends on job 1, which has failed");
  }
}

TEST(Dependency, ThatHasFinishedIsMetAfterARestart) {
  Office office;
  office.submit({{"gpus", 1}});
  office.submit({{"gpus", 1}});
  const int last = office.submit({{"gpus", 1}, {"after", {1, 2}}});
  office.exit(1, 0);
  office.restart();
  EXPECT_EQ(office.state(last), "waiting");
  office.exit(2, 0);
  EXPECT_EQ(office.state(last), "running");
}

TEST(Array, IsWrittenAsListsRangesAndSteps) {
  EXPECT_THAT(parse_array("7,0-4:2").indexes, ElementsAre(0, 2, 4, 7));
  EXPECT_EQ(parse_array("0-9%2").max_running, 2);
  for (const char* wrong : {"", "3-1", "0-9%", "0-9%0", "1,1", "0-10000", "a", "-1", "0-9:0"}) {
    EXPECT_THROW(parse_array(wrong), BadInput) << wrong;
  }
}

TEST(Array, ItsIdMeansAllItsJobsAndAnIndexMeansOne) {
  Office office;
  const int array = office.submit({{"gpus", 1}, {"array", "5-8%2"}});
  EXPECT_EQ(office.get("/jobs/1_7")["reason"], "array-full");
  EXPECT_EQ(office.ask("POST", "/jobs/1_8/cancel").body["changed"].size(), 1);
  EXPECT_EQ(office.order(array, "cancel").body["changed"].size(), 3);
}

TEST(Restart, ChargesARunToItsTrueEnd) {
  Office office;
  const int id = office.submit({{"gpus", 2}});
  office.now += 1h;
  office.exit_unseen(id, 0);
  office.now += 5h;
  office.restart();
  EXPECT_EQ(office.job(id)["runs"][0]["charged"], 3600);
  EXPECT_EQ(office.get("/teams")["teams"][0]["used_gpu_hours"], 2);
}

TEST(Restart, KeepsAClaimOnGpusThatAreBeingFreed) {
  Office office{two_teams};
  reclaim(office);
  office.backend.told_to_stop.clear();
  office.restart();
  EXPECT_EQ(office.job(2)["reason"], "victims-stopping");
  EXPECT_EQ(office.backend.told_to_stop.size(), 1);
}

TEST(Backend, AStartThatFailsIsRepeatedUnlessTheJobIsCancelled) {
  Office office;
  office.backend.refuses_starts = true;
  const int kept = office.submit({{"gpus", 1}});
  const int cancelled = office.submit({{"gpus", 1}});
  office.order(cancelled, "cancel");
  office.backend.refuses_starts = false;
  office.pass(1s);
  ASSERT_EQ(office.backend.launches.size(), 1);
  EXPECT_EQ(office.backend.launches[0].run.job, JobId{kept});
  EXPECT_EQ(office.state(cancelled), "cancelled");
}

TEST(Database, AWriteThatFailsStartsNothingAndLosesNothing) {
  Office office;
  office.submit({{"gpus", 4}});
  store::Database database{office.folder / "allot.db"};
  database.execute_script("CREATE TRIGGER full BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  EXPECT_EQ(office.ask("POST", "/jobs", {{"gpus", 4}, {"command", Json::array({"true"})}}).status, 503);
  office.exit(1, 0);
  EXPECT_EQ(office.backend.launches.size(), 1);

  database.execute_script("DROP TRIGGER full");
  office.pass(1s);
  EXPECT_EQ(office.state(1), "finished");
  EXPECT_EQ(office.state(office.submit({{"gpus", 8}})), "running");
}

}  // namespace
}  // namespace allot::server
