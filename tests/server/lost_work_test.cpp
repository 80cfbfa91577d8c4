#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Job 1, of team a and user bo, has held the whole node for two hours, and has never saved.
class UnsavedWork : public testing::Test {
 protected:
  UnsavedWork() {
    harness.ask_with(bo, "POST", "/jobs", {{"team", "a"}, {"gpus", 8}, {"command", Json::array({"train"})}});
    harness.pass(2h);
  }

  Json run(int number = 1) { return harness.job(1)["runs"][number - 1]; }
  void report(Time save) {
    harness.backend.reports[harness.backend.launches.back().run.id].latest = save;
    harness.pass({});
  }
  Json drain(const Json& body = Json::object()) { return harness.ask("POST", "/nodes/gpu-1/drain", body).body; }
  std::vector<std::string> told(const std::string& kind) {
    std::vector<std::string> messages;
    const Json page = harness.get("/events");
    for (const Json& event : page.at("events")) {
      if (event.at("kind") == kind) messages.push_back(event.at("message"));
    }
    return messages;
  }
  std::string last_audited() { return harness.get("/audit")["entries"].back()["text"]; }

  ServerHarness harness{"version: 1\nteams: {a: {}, b: {guarantee: 4}}"};
  std::string bo = harness.token_for("bo");
  const Json limited{{"text", "version: 1\nteams: {a: {limit: 4}, b: {guarantee: 4}}"}};
  const Json force{{"force", true}};
};

TEST_F(UnsavedWork, IsShownWithWhatAStopWouldCost) {
  const Json job = harness.job(1);
  EXPECT_EQ(job["saving"], "never");
  EXPECT_EQ(job["max_loss"], 900);
  EXPECT_THAT(job["stop_cost"], AllOf(HasSubstr("(2h now)"), HasSubstr("--checkpoints")));
  EXPECT_EQ(run()["unsaved"], 7200);
  EXPECT_EQ(run()["protected"], true);
}

TEST_F(UnsavedWork, MayBeGivenUpButNotGuardedBeyondThePolicy) {
  EXPECT_EQ(harness.job(harness.submit({{"team", "a"}, {"gpus", 1}, {"max_loss", "unlimited"}}))["max_loss"],
            "unlimited");
  const Json careful = harness.job(harness.submit({{"team", "a"}, {"gpus", 1}, {"max_loss", 60}}));
  EXPECT_EQ(careful["max_loss"], 900);
  EXPECT_THAT(careful["stop_cost"], HasSubstr("--max-loss cannot lower"));
}

TEST_F(UnsavedWork, DelaysAGuaranteeUntilItsSaveAndTheLogSaysWhatHappened) {
  const int owner = harness.submit({{"team", "b"}, {"gpus", 4}});
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "running");
  report(harness.now - 20s);
  EXPECT_EQ(harness.state(1), "stopping");
  harness.exit(1, 143);
  harness.pass(5min);
  harness.exit(owner, 0);
  EXPECT_EQ(run()["lost"], 20);
  EXPECT_THAT(harness.backend.logs[JobId{1}],
              testing::MatchesRegex("allot: run 1 was preempted for job 2: .*; 20s of work is lost\n"
                                    "allot: run 2 resumes the job after 5m\n"));
}

TEST_F(UnsavedWork, IsSavedByASaveMadeWhileStoppingEvenIfTheServerIsDown) {
  drain(force);
  harness.now += 30s;
  harness.backend.reports[RunId{1}].latest = harness.now;
  harness.exit_unseen(1, 0);
  harness.now += 5h;
  harness.restart();
  EXPECT_EQ(run()["lost"], 0);
  EXPECT_EQ(run()["end"], 1'800'000'000 + 7230);
}

TEST_F(UnsavedWork, KeepsItsLastSaveThroughARestartAndMakesNoEventOfIt) {
  const Json events = harness.get("/events");
  for (int saves = 0; saves < 10; ++saves) report(harness.now += 3s);
  harness.backend.reports.clear();
  harness.restart();
  EXPECT_EQ(run()["unsaved"], 0);
  EXPECT_EQ(harness.get("/events"), events);
}

TEST_F(UnsavedWork, CountsASaveFromAClockThatIsAheadOnlyOnce) {
  report(harness.now + 10h);
  harness.pass(1h);
  EXPECT_EQ(run()["unsaved"], 3600);
}

TEST_F(UnsavedWork, IsNotSavedByAReportThatIsLateRepeatedOrAStrangers) {
  const auto counts = [&](const Json& body) {
    return harness.ask_with(bo, "POST", "/jobs/1/saved", body).body["counted"];
  };
  EXPECT_EQ(harness.ask_with(harness.token_for("eve"), "POST", "/jobs/1/saved").status, 403);
  EXPECT_THAT(harness.order(1, "saved", {{"time", "+1h"}}).error(), HasSubstr("in the future"));
  EXPECT_EQ(counts({{"time", 1'800'003'600}}), true);
  EXPECT_EQ(counts({{"time", 1'800'003'600}}), false);
  EXPECT_EQ(counts({{"time", 1'800'000'100}}), false);
  EXPECT_EQ(run()["unsaved"], 3600);

  harness.order(1, "drill", force);
  harness.exit(1, 143);
  harness.pass(1h);
  EXPECT_EQ(counts({{"run", 1}}), false);
  EXPECT_EQ(run(2)["unsaved"], 3600);
  harness.exit(1, 0);
  EXPECT_EQ(counts(Json::object()), false);
}

TEST_F(UnsavedWork, SaysOnceThatItsFolderCannotBeWatched) {
  harness.backend.reports[RunId{1}].problem = "the checkpoint folder /w does not exist";
  harness.pass(1s);
  const std::string log = harness.backend.logs[JobId{1}];
  harness.pass(1s);
  EXPECT_THAT(log, HasSubstr("/w does not exist"));
  EXPECT_EQ(harness.backend.logs[JobId{1}], log);
  EXPECT_EQ(run()["save_problem"], "the checkpoint folder /w does not exist");
  EXPECT_EQ(harness.ask_with(harness.token_for("eve"), "GET", "/jobs/1").body["runs"][0]["save_problem"], nullptr);
}

TEST_F(UnsavedWork, IsNamedByADrainWhichWaitsUntilItIsForced) {
  EXPECT_EQ(drain({{"dry_run", true}, {"force", true}})["at_stake"][0]["loss"], 7200);
  EXPECT_EQ(harness.get("/nodes")["nodes"][0]["state"], "up");
  const Json node = drain();
  EXPECT_EQ(node["at_stake"][0]["waits"], true);
  EXPECT_EQ(node["empty_by"], nullptr);
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "running");
  drain(force);
  EXPECT_THAT(last_audited(), HasSubstr("by force, at the cost of the unsaved work of job 1 (3h)"));
  harness.exit(1, 143);
  EXPECT_EQ(run()["lost"], 3 * 3600);
}

TEST_F(UnsavedWork, GivesWayToForcedMaintenanceWhenThatIsDueWhateverRestarts) {
  harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+3h"}, {"force", true}});
  harness.restart();
  harness.pass(3h - 3min);
  EXPECT_EQ(harness.state(1), "running");
  harness.pass(1min);
  EXPECT_EQ(harness.state(1), "stopping");
}

TEST_F(UnsavedWork, IsProtectedAgainOnceTheForcedOrderIsUndone) {
  harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+1h"}, {"force", true}});
  harness.ask("POST", "/nodes/gpu-1/resume", {{"cancel_maintenance", true}});
  EXPECT_EQ(run()["forced_from"], nullptr);
  drain();
  harness.pass(2h);
  EXPECT_EQ(harness.state(1), "running");
}

TEST_F(UnsavedWork, DelaysAReservationUnlessThatIsForced) {
  Json launch{{"name", "launch"}, {"team", "b"}, {"gpus", 8}, {"for", "1d"}};
  EXPECT_EQ(harness.ask("POST", "/reservations", launch).body["at_stake"][0]["waits"], true);
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "running");
  harness.ask("DELETE", "/reservations/launch");
  launch["force"] = true;
  harness.ask("POST", "/reservations", launch);
  harness.pass(2min);
  EXPECT_EQ(harness.state(1), "stopping");
}

TEST_F(UnsavedWork, DelaysANewLimitUntilThePolicyIsAppliedWithForce) {
  EXPECT_EQ(harness.ask("PUT", "/policy", limited).body["at_stake"][0]["cause"], "limit");
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "running");
  Json forced = limited;
  forced["force"] = true;
  harness.ask("PUT", "/policy", forced);
  EXPECT_EQ(harness.state(1), "stopping");
  EXPECT_THAT(last_audited(), HasSubstr("by force"));
}

TEST_F(UnsavedWork, IsNotDrilledAwayByAnotherUser) {
  EXPECT_THAT(harness.order(1, "drill").error(), AllOf(HasSubstr("2h of unsaved work"), HasSubstr("--force")));
  EXPECT_EQ(harness.order(1, "drill", {{"dry_run", true}}).body["at_stake"][0]["loss"], 7200);
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(harness.ask_with(bo, "POST", "/jobs/1/drill").status, 200);
  EXPECT_EQ(harness.state(1), "stopping");
}

TEST_F(UnsavedWork, IsAnnouncedOnceWhenAGuaranteeHasWaitedLongForIt) {
  harness.submit({{"team", "b"}, {"gpus", 4}});
  harness.pass(8h - 1min);
  EXPECT_THAT(told("guarantee.late"), IsEmpty());
  harness.pass(1min);
  harness.restart();
  harness.pass(9h);
  EXPECT_THAT(told("guarantee.late"),
              ElementsAre("job 2 is within the guarantee of b, and has waited 8h for the unsaved work of job 1"));
}

TEST_F(UnsavedWork, IsAnnouncedOnceWhenADrainHasWaitedLongForIt) {
  drain();
  harness.pass(8h - 1min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  harness.pass(1min);
  harness.restart();
  harness.pass(9h);
  EXPECT_THAT(told("order.late"),
              ElementsAre("job 1 has delayed a drain or maintenance for 8h, since a stop would cost it 10h of work"));
}

TEST_F(UnsavedWork, DelaysAShortWindowAndThatIsAnnouncedBeforeItIsOver) {
  harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+1h"}, {"for", "1h"}});
  harness.pass(59min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  harness.pass(2min);
  EXPECT_THAT(told("order.late"), ElementsAre(HasSubstr("has delayed a drain or maintenance")));
}

TEST_F(UnsavedWork, DelaysALimitForSomeTimeBeforeThatIsAnnounced) {
  harness.pass(20h);
  harness.ask("PUT", "/policy", limited);
  harness.pass(10s);
  harness.pass(8h - 1min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  harness.pass(2min);
  EXPECT_THAT(told("order.late"), ElementsAre(HasSubstr("has delayed a limit for 8h")));
}

TEST_F(UnsavedWork, IsKeptFromAStopThatTheServerCouldNotGiveInTime) {
  harness.submit({{"team", "b"}, {"gpus", 4}});
  report(harness.now - 5min);
  EXPECT_EQ(harness.backend.causes.at(RunId{1}).lapses, harness.now + 11min);
}

TEST(ARunThatSaidItSaves, HasLostItsWorkIfItHadToBeKilled) {
  ServerHarness harness;
  const int job = harness.submit({{"gpus", 1}, {"checkpoints", true}});
  harness.pass(2h);
  harness.ask("POST", "/nodes/gpu-1/drain");
  harness.pass(2min);
  harness.exit(job, 137);
  EXPECT_EQ(harness.state(job), "waiting");
  EXPECT_EQ(harness.job(job)["runs"][0]["lost"], 7200);
  EXPECT_THAT(harness.backend.logs[JobId{job}], HasSubstr("did not exit within its grace of 2m; 2h of work is lost"));
}

TEST(ARunThatSaidItSaves, LosesNothingAlthoughItAlsoSavesPeriodically) {
  ServerHarness harness;
  EXPECT_EQ(harness.job(harness.submit({{"gpus", 1}, {"checkpoints", true}, {"checkpoint_every", 60}}))["saving"],
            "when-stopped");
}

TEST(AJobOnHold, IsInTheQueueFromItsReleaseAlsoAfterARestart) {
  ServerHarness harness;
  harness.submit({{"gpus", 8}});
  const int held = harness.submit({{"gpus", 8}});
  harness.order(held, "hold");
  harness.pass(3h);
  harness.order(held, "release");
  const Time released = harness.now;
  harness.restart();
  harness.pass(1h);
  harness.exit(1, 0);
  EXPECT_EQ(harness.job(held)["runs"][0]["start"], in_seconds(released + 1h));
  EXPECT_EQ(harness.get("/report?from=1800000000")["total"]["wait"]["p99"], 3600);
}

TEST(ARefusedStop, IsNotTriedAgainAtOnceAfterARestart) {
  ServerHarness harness;
  harness.backend.may_not_stop.insert(JobId{harness.submit({{"gpus", 1}, {"min_runtime", 0}, {"checkpoints", true}})});
  harness.ask("POST", "/nodes/gpu-1/drain");
  harness.backend.may_not_stop.clear();
  harness.restart();
  EXPECT_EQ(harness.state(1), "running");
  harness.pass(1min);
  EXPECT_EQ(harness.state(1), "stopping");
}

}  // namespace
}  // namespace allot::server
