#include <gmock/gmock.h>

#include "server/office.hpp"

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
    office.ask_with(bo, "POST", "/jobs", {{"team", "a"}, {"gpus", 8}, {"command", Json::array({"train"})}});
    office.pass(2h);
  }

  Json run(int number = 1) { return office.job(1)["runs"][number - 1]; }
  void report(Time save) {
    office.backend.reports[office.backend.launches.back().run.id].latest = save;
    office.pass({});
  }
  Json drain(const Json& body = Json::object()) { return office.ask("POST", "/nodes/gpu-1/drain", body).body; }
  std::vector<std::string> told(const std::string& kind) {
    std::vector<std::string> messages;
    const Json page = office.get("/events");
    for (const Json& event : page.at("events")) {
      if (event.at("kind") == kind) messages.push_back(event.at("message"));
    }
    return messages;
  }
  std::string last_audited() { return office.get("/audit")["entries"].back()["text"]; }

  Office office{"version: 1\nteams: {a: {}, b: {guarantee: 4}}"};
  std::string bo = office.token_for("bo");
  const Json limited{{"text", "version: 1\nteams: {a: {limit: 4}, b: {guarantee: 4}}"}};
  const Json force{{"force", true}};
};

TEST_F(UnsavedWork, IsShownWithWhatAStopWouldCost) {
  const Json job = office.job(1);
  EXPECT_EQ(job["saving"], "never");
  EXPECT_EQ(job["max_loss"], 900);
  EXPECT_THAT(job["stop_cost"], AllOf(HasSubstr("(2h now)"), HasSubstr("--checkpoints")));
  EXPECT_EQ(run()["unsaved"], 7200);
  EXPECT_EQ(run()["protected"], true);
}

TEST_F(UnsavedWork, MayBeGivenUpButNotGuardedBeyondThePolicy) {
  EXPECT_EQ(office.job(office.submit({{"team", "a"}, {"gpus", 1}, {"max_loss", "unlimited"}}))["max_loss"],
            "unlimited");
  const Json careful = office.job(office.submit({{"team", "a"}, {"gpus", 1}, {"max_loss", 60}}));
  EXPECT_EQ(careful["max_loss"], 900);
  EXPECT_THAT(careful["stop_cost"], HasSubstr("--max-loss cannot lower"));
}

TEST_F(UnsavedWork, HoldsUpAGuaranteeUntilItsSaveAndTheLogSaysWhatHappened) {
  const int owner = office.submit({{"team", "b"}, {"gpus", 4}});
  office.pass(1h);
  EXPECT_EQ(office.state(1), "running");
  report(office.now - 20s);
  EXPECT_EQ(office.state(1), "stopping");
  office.exit(1, 143);
  office.pass(5min);
  office.exit(owner, 0);
  EXPECT_EQ(run()["lost"], 20);
  EXPECT_THAT(office.backend.logs[JobId{1}],
              testing::MatchesRegex("allot: run 1 was preempted for job 2: .*; 20s of work is lost\n"
                                    "allot: run 2 resumes the job after 5m\n"));
}

TEST_F(UnsavedWork, IsSavedByASaveMadeWhileStoppingEvenIfTheServerIsDown) {
  drain(force);
  office.now += 30s;
  office.backend.reports[RunId{1}].latest = office.now;
  office.exit_unseen(1, 0);
  office.now += 5h;
  office.restart();
  EXPECT_EQ(run()["lost"], 0);
  EXPECT_EQ(run()["end"], 1'800'000'000 + 7230);
}

TEST_F(UnsavedWork, KeepsItsLastSaveThroughARestartAndMakesNoEventOfIt) {
  const Json events = office.get("/events");
  for (int saves = 0; saves < 10; ++saves) report(office.now += 3s);
  office.backend.reports.clear();
  office.restart();
  EXPECT_EQ(run()["unsaved"], 0);
  EXPECT_EQ(office.get("/events"), events);
}

TEST_F(UnsavedWork, CountsASaveFromAClockThatIsAheadOnlyOnce) {
  report(office.now + 10h);
  office.pass(1h);
  EXPECT_EQ(run()["unsaved"], 3600);
}

TEST_F(UnsavedWork, IsNotSavedByAReportThatIsLateRepeatedOrAStrangers) {
  const auto counts = [&](const Json& body) {
    return office.ask_with(bo, "POST", "/jobs/1/saved", body).body["counted"];
  };
  EXPECT_EQ(office.ask_with(office.token_for("eve"), "POST", "/jobs/1/saved").status, 403);
  EXPECT_THAT(office.order(1, "saved", {{"time", "+1h"}}).error(), HasSubstr("in the future"));
  EXPECT_EQ(counts({{"time", 1'800'003'600}}), true);
  EXPECT_EQ(counts({{"time", 1'800'003'600}}), false);
  EXPECT_EQ(counts({{"time", 1'800'000'100}}), false);
  EXPECT_EQ(run()["unsaved"], 3600);

  office.order(1, "drill", force);
  office.exit(1, 143);
  office.pass(1h);
  EXPECT_EQ(counts({{"run", 1}}), false);
  EXPECT_EQ(run(2)["unsaved"], 3600);
  office.exit(1, 0);
  EXPECT_EQ(counts(Json::object()), false);
}

TEST_F(UnsavedWork, SaysOnceThatItsFolderCannotBeWatched) {
  office.backend.reports[RunId{1}].problem = "the checkpoint folder /w does not exist";
  office.pass(1s);
  const std::string log = office.backend.logs[JobId{1}];
  office.pass(1s);
  EXPECT_THAT(log, HasSubstr("/w does not exist"));
  EXPECT_EQ(office.backend.logs[JobId{1}], log);
  EXPECT_EQ(run()["save_problem"], "the checkpoint folder /w does not exist");
  EXPECT_EQ(office.ask_with(office.token_for("eve"), "GET", "/jobs/1").body["runs"][0]["save_problem"], nullptr);
}

TEST_F(UnsavedWork, IsNamedByADrainWhichWaitsUntilItIsForced) {
  EXPECT_EQ(drain({{"dry_run", true}, {"force", true}})["at_stake"][0]["loss"], 7200);
  EXPECT_EQ(office.get("/nodes")["nodes"][0]["state"], "up");
  const Json node = drain();
  EXPECT_EQ(node["at_stake"][0]["waits"], true);
  EXPECT_EQ(node["empty_by"], nullptr);
  office.pass(1h);
  EXPECT_EQ(office.state(1), "running");
  drain(force);
  EXPECT_THAT(last_audited(), HasSubstr("by force, at the cost of the unsaved work of job 1 (3h)"));
  office.exit(1, 143);
  EXPECT_EQ(run()["lost"], 3 * 3600);
}

TEST_F(UnsavedWork, GivesWayToForcedMaintenanceWhenThatIsDueWhateverRestarts) {
  office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+3h"}, {"force", true}});
  office.restart();
  office.pass(3h - 3min);
  EXPECT_EQ(office.state(1), "running");
  office.pass(1min);
  EXPECT_EQ(office.state(1), "stopping");
}

TEST_F(UnsavedWork, IsProtectedAgainOnceTheForcedOrderIsUndone) {
  office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+1h"}, {"force", true}});
  office.ask("POST", "/nodes/gpu-1/resume", {{"cancel_maintenance", true}});
  EXPECT_EQ(run()["forced_from"], nullptr);
  drain();
  office.pass(2h);
  EXPECT_EQ(office.state(1), "running");
}

TEST_F(UnsavedWork, HoldsUpAReservationUnlessThatIsForced) {
  Json launch{{"name", "launch"}, {"team", "b"}, {"gpus", 8}, {"for", "1d"}};
  EXPECT_EQ(office.ask("POST", "/reservations", launch).body["at_stake"][0]["waits"], true);
  office.pass(1h);
  EXPECT_EQ(office.state(1), "running");
  office.ask("DELETE", "/reservations/launch");
  launch["force"] = true;
  office.ask("POST", "/reservations", launch);
  office.pass(2min);
  EXPECT_EQ(office.state(1), "stopping");
}

TEST_F(UnsavedWork, HoldsUpANewLimitUntilThePolicyIsAppliedWithForce) {
  EXPECT_EQ(office.ask("PUT", "/policy", limited).body["at_stake"][0]["cause"], "limit");
  office.pass(1h);
  EXPECT_EQ(office.state(1), "running");
  Json forced = limited;
  forced["force"] = true;
  office.ask("PUT", "/policy", forced);
  EXPECT_EQ(office.state(1), "stopping");
  EXPECT_THAT(last_audited(), HasSubstr("by force"));
}

TEST_F(UnsavedWork, IsNotDrilledAwayByAnotherUser) {
  EXPECT_THAT(office.order(1, "drill").error(), AllOf(HasSubstr("2h of unsaved work"), HasSubstr("--force")));
  EXPECT_EQ(office.order(1, "drill", {{"dry_run", true}}).body["at_stake"][0]["loss"], 7200);
  EXPECT_EQ(office.state(1), "running");
  EXPECT_EQ(office.ask_with(bo, "POST", "/jobs/1/drill").status, 200);
  EXPECT_EQ(office.state(1), "stopping");
}

TEST_F(UnsavedWork, IsAnnouncedOnceWhenAGuaranteeHasWaitedLongForIt) {
  office.submit({{"team", "b"}, {"gpus", 4}});
  office.pass(8h - 1min);
  EXPECT_THAT(told("guarantee.late"), IsEmpty());
  office.pass(1min);
  office.restart();
  office.pass(9h);
  EXPECT_THAT(told("guarantee.late"),
              ElementsAre("job 2 is within the guarantee of b, and has waited 8h for the unsaved work of job 1"));
}

TEST_F(UnsavedWork, IsAnnouncedOnceWhenADrainHasWaitedLongForIt) {
  drain();
  office.pass(8h - 1min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  office.pass(1min);
  office.restart();
  office.pass(9h);
  EXPECT_THAT(told("order.late"),
              ElementsAre("job 1 has held up a drain or maintenance for 8h, since a stop would cost it 10h of work"));
}

TEST_F(UnsavedWork, HoldsUpAShortWindowAndThatIsAnnouncedBeforeItIsOver) {
  office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+1h"}, {"for", "1h"}});
  office.pass(59min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  office.pass(2min);
  EXPECT_THAT(told("order.late"), ElementsAre(HasSubstr("has held up a drain or maintenance")));
}

TEST_F(UnsavedWork, HoldsUpALimitForSomeTimeBeforeThatIsAnnounced) {
  office.pass(20h);
  office.ask("PUT", "/policy", limited);
  office.pass(10s);
  office.pass(8h - 1min);
  EXPECT_THAT(told("order.late"), IsEmpty());
  office.pass(2min);
  EXPECT_THAT(told("order.late"), ElementsAre(HasSubstr("has held up a limit for 8h")));
}

TEST_F(UnsavedWork, IsKeptFromAStopThatTheServerCouldNotGiveInTime) {
  office.submit({{"team", "b"}, {"gpus", 4}});
  report(office.now - 5min);
  EXPECT_EQ(office.backend.causes.at(RunId{1}).lapses, office.now + 11min);
}

TEST(ARunThatSaidItSaves, HasLostItsWorkIfItHadToBeKilled) {
  Office office;
  const int job = office.submit({{"gpus", 1}, {"checkpoints", true}});
  office.pass(2h);
  office.ask("POST", "/nodes/gpu-1/drain");
  office.pass(2min);
  office.exit(job, 137);
  EXPECT_EQ(office.state(job), "waiting");
  EXPECT_EQ(office.job(job)["runs"][0]["lost"], 7200);
  EXPECT_THAT(office.backend.logs[JobId{job}], HasSubstr("did not exit within its grace of 2m; 2h of work is lost"));
}

TEST(ARunThatSaidItSaves, LosesNothingAlthoughItAlsoSavesPeriodically) {
  Office office;
  EXPECT_EQ(office.job(office.submit({{"gpus", 1}, {"checkpoints", true}, {"checkpoint_every", 60}}))["saving"],
            "when-stopped");
}

TEST(AJobOnHold, IsInTheQueueFromItsReleaseAlsoAfterARestart) {
  Office office;
  office.submit({{"gpus", 8}});
  const int held = office.submit({{"gpus", 8}});
  office.order(held, "hold");
  office.pass(3h);
  office.order(held, "release");
  const Time released = office.now;
  office.restart();
  office.pass(1h);
  office.exit(1, 0);
  EXPECT_EQ(office.job(held)["runs"][0]["start"], in_seconds(released + 1h));
  EXPECT_EQ(office.get("/report?from=1800000000")["total"]["wait"]["p99"], 3600);
}

TEST(ARefusedStop, IsNotTriedAgainAtOnceAfterARestart) {
  Office office;
  office.backend.may_not_stop.insert(JobId{office.submit({{"gpus", 1}, {"min_runtime", 0}, {"checkpoints", true}})});
  office.ask("POST", "/nodes/gpu-1/drain");
  office.backend.may_not_stop.clear();
  office.restart();
  EXPECT_EQ(office.state(1), "running");
  office.pass(1min);
  EXPECT_EQ(office.state(1), "stopping");
}

}  // namespace
}  // namespace allot::server
