// The server under a cluster's manager, which stands in for Slurm unless a test says otherwise.

#include <fstream>

#include <gmock/gmock.h>

#include "model/errors.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

constexpr const char* managed_policy = R"(version: 1
contract: {reclaim_after: 1m}
teams:
  a: {guarantee: 4, max_priority: 5}
  research:
    teams:
      b: {guarantee: 4, accounts: [physics], namespaces: [vision], members: [lin]}
)";

class Managed : public testing::Test {
 protected:
  Managed() { harness.restart(); }

  OutsideJob& arrive(const std::string& id, const std::string& home, Gpus gpus) {
    return manager.jobs[id] = {
               .id = id, .submitted = harness.now, .home = home, .request = {.user = "lin", .resources = {gpus}}};
  }
  void run_outside(const std::string& id, Time start) {
    OutsideJob& job = manager.jobs.at(id);
    job.running = {.start = start, .parts = {{"gpu-1", job.request.resources}}};
  }
  void end(const std::string& id, RunEnd end, bool leaves = true) {
    for (const Launch& launch : harness.backend.launches) {
      if (launch.outside == id && harness.backend.listing.contains(launch.run.id))
        harness.backend.listing[launch.run.id] = end;
    }
    manager.jobs.at(id).running.reset();
    if (leaves) manager.jobs.erase(id);
    harness.pass(0s);
  }
  Json job(const std::string& id) { return harness.get("/jobs/slurm:" + id); }
  std::string state(const std::string& id) { return job(id).at("state"); }
  std::vector<std::string> events(const std::string& kind) {
    std::vector<std::string> messages;
    const Json all = harness.get("/events");
    for (const Json& event : all.at("events")) {
      if (event.at("kind") == kind) messages.push_back(event.at("message"));
    }
    return messages;
  }

  ServerHarness harness{managed_policy};
  FakeManager& manager = harness.backend.managed.emplace();
};

TEST_F(Managed, AJobIsAdmittedToTheTeamOfItsAccountAndStartedByItsOwnName) {
  arrive("41", "physics", 2_gpus).submitted -= 1h;
  harness.pass(0s);
  const Json shown = job("41");
  EXPECT_EQ(shown["team"], "research/b");
  EXPECT_EQ(shown["outside"], "41");
  EXPECT_EQ(shown["submitted"], 1'800'000'000 - 3600);
  EXPECT_EQ(harness.backend.launches.at(0).outside, "41");
  end("41", {.time = harness.now, .exit_code = 0});
  EXPECT_EQ(state("41"), "finished");
  EXPECT_THAT(harness.ask("GET", "/jobs/slurm:42").error(), HasSubstr("no job is known as '42'"));
}

TEST_F(Managed, ANumberThatMeansTwoJobsMeansNeither) {
  const int own = harness.submit({{"team", "a"}, {"gpus", 1}});
  arrive(std::to_string(own), "a", 1_gpus);
  harness.pass(0s);
  for (const char* route : {"", "/why", "/logs", "/result"})
    EXPECT_THAT(harness.ask("GET", std::string{"/jobs/1"} + route).error(), HasSubstr("write allot:1 or slurm:1"));
  EXPECT_THAT(harness.order(own, "cancel").error(), HasSubstr("write allot:1 or slurm:1"));
  EXPECT_THAT(
      harness.ask("POST", "/jobs", {{"team", "a"}, {"gpus", 1}, {"command", {"true"}}, {"after", {"1"}}}).error(),
      HasSubstr("write allot:1 or slurm:1"));
  EXPECT_EQ(harness.get("/jobs/allot:1")["state"], "running");
  EXPECT_EQ(harness.ask("POST", "/jobs/slurm:1/cancel", Json::object()).body["changed"][0]["id"], 2);

  arrive("2", "no-such-account", 1_gpus);
  harness.pass(0s);
  EXPECT_THAT(harness.order(2, "cancel").error(), HasSubstr("write allot:2 or slurm:2"));
  EXPECT_THAT(harness.ask("GET", "/jobs/slurm:2/why").error(), HasSubstr("since allot has refused it: "));
}

TEST_F(Managed, SlurmsIdOfAnArrayStandsForItsTasksAndOfAComponentForItsJob) {
  for (const char* id : {"47_1", "47_2", "47_3", "470_1"}) arrive(id, "a", 8_gpus);
  arrive("48", "a", 2_gpus).request.members = {{.count = 2, .each = {1_gpus}}};
  harness.pass(0s);
  const auto changed = [&](const std::string& path) {
    return harness.ask("POST", "/jobs/" + path, Json::object()).body.at("changed").size();
  };
  EXPECT_EQ(harness.get("/jobs/47_2")["outside"], "47_2");
  EXPECT_EQ(harness.get("/jobs/48%2B1")["outside"], "48");
  EXPECT_EQ(harness.ask("GET", "/jobs/48%2B2").status, 404);
  EXPECT_EQ(harness.ask("GET", "/jobs/47_4").status, 404);
  EXPECT_EQ(changed("47/hold"), 3);
  EXPECT_EQ(changed("slurm:47_3/release"), 1);
  EXPECT_EQ(changed("47_1/cancel"), 1);
  EXPECT_EQ(harness.get("/jobs/47/result")["outside"], "47_2");
  EXPECT_EQ(changed("47/cancel"), 2);
  EXPECT_EQ(state("470_1"), "waiting");
}

TEST_F(Managed, AManagerCannotCancelAnArrayThatHasAnotherTeamsTask) {
  harness.ask("PUT", "/policy", {{"text", "teams: {a: {managers: [ada]}, b: {}}"}});
  arrive("47_1", "a", 1_gpus);
  arrive("47_2", "b", 1_gpus);
  harness.pass(0s);
  const std::string token = harness.token_for("ada", "member");
  EXPECT_EQ(harness.ask_with(token, "POST", "/jobs/47/cancel", Json::object()).status, 403);
  EXPECT_EQ(state("47_1"), "running");
  EXPECT_EQ(harness.ask_with(token, "POST", "/jobs/47_1/cancel", Json::object()).status, 200);
}

TEST_F(Managed, JobsThatArriveTogetherKeepTheirOrder) {
  for (const char* id : {"9", "10", "100"}) arrive(id, "a", 8_gpus);
  harness.pass(0s);
  EXPECT_EQ(job("9")["id"], 1);
  EXPECT_EQ(job("100")["id"], 3);
}

TEST_F(Managed, AScriptThatSaysNothingIsProtectedAndItsOwnerIsToldSo) {
  arrive("1", "a", 8_gpus).request.min_runtime = 5min;
  harness.pass(0s);
  harness.pass(20min);
  EXPECT_EQ(manager.notices.at("1").kind, Notice::Kind::running);
  EXPECT_THAT(manager.notices.at("1").text, HasSubstr("protected while that is over 15m"));

  arrive("2", "physics", 4_gpus);
  harness.pass(0s);
  harness.pass(9h);
  EXPECT_EQ(state("1"), "running");
  EXPECT_EQ(job("2")["reason"], "unsaved-work");
  EXPECT_EQ(manager.notices.at("2").kind, Notice::Kind::no_room);
}

TEST_F(Managed, MoreNodesAreNotAskedForWhenAGuaranteeIsOnlyNotLent) {
  harness.ask("PUT", "/policy", {{"text", "teams: {a: {}, b: {guarantee: 8, lend: {gpus: 1}}}"}});
  for (const char* id : {"1", "2"}) arrive(id, "a", 1_gpus);
  harness.pass(0s);
  EXPECT_EQ(job("2")["reason"], "not-lent");
  EXPECT_EQ(manager.notices.at("2").kind, Notice::Kind::policy);
}

TEST_F(Managed, TheOwnerIsToldOfAStopAndOfTheResume) {
  arrive("1", "a", 8_gpus).request.checkpoints = true;
  harness.pass(0s);
  arrive("2", "physics", 4_gpus);
  harness.pass(1min);
  end("1", {.time = harness.now, .exit_code = 143, .told_to_stop = true}, false);
  EXPECT_THAT(manager.notices.at("1").text, AllOf(HasSubstr("run 1 was reclaimed"), HasSubstr("no work is lost")));
  end("2", {.time = harness.now, .exit_code = 0});
  harness.pass(1min);
  EXPECT_THAT(manager.notices.at("1").text, HasSubstr("it has started again, as run 2"));
}

TEST_F(Managed, AJobThatChangesOnlyWhatAStopCostsItStaysTheSameJob) {
  OutsideJob& outside = arrive("1", "a", 1_gpus);
  outside.waits_for = "its time";
  outside.request.min_runtime = 3h;  // As the first release stored a script's time limit.
  harness.pass(0s);
  harness.order(1, "priority", {{"priority", 9}});

  outside.request.min_runtime.reset();
  outside.request.checkpoints = true;
  harness.pass(1min);
  harness.restart();
  const Json shown = job("1");
  EXPECT_EQ(shown["id"], 1);
  EXPECT_EQ(shown["submitted"], 1'800'000'000);
  EXPECT_EQ(shown["priority"], 9);
  EXPECT_EQ(shown["min_runtime"], 3600);
  EXPECT_EQ(shown["checkpoints"], true);

  outside.request.min_runtime = 9h;
  harness.pass(0s);
  EXPECT_EQ(manager.notices.at("1").kind, Notice::Kind::refused);
}

TEST_F(Managed, APodThatWasStoredBeforeItWasKnownToBeStatelessGoesOnAndIsNotProtected) {
  OutsideJob& pod = arrive("1", "a", 8_gpus);
  harness.pass(0s);
  pod.request.stateless = true;
  harness.restart();
  harness.pass(1h);
  EXPECT_EQ(state("1"), "running");
  arrive("2", "physics", 4_gpus);
  harness.pass(0s);
  EXPECT_EQ(harness.state(1), "stopping");
}

TEST_F(Managed, ARunWhoseTimeLimitIsExtendedKeepsItsAgeAndSoItsProtection) {
  JobRequest& request = arrive("1", "a", 8_gpus).request;
  request.limit_per_run = true;
  request.time_limit = 1h;
  harness.pass(0s);
  request.time_limit = 5h;
  harness.pass(30min);
  arrive("2", "physics", 4_gpus);
  harness.pass(35min);
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_THAT(harness.backend.told_to_stop, IsEmpty());
}

TEST_F(Managed, ARunThatAllotCountsAsBestEffortHasNotAgreedToLoseItsWork) {
  arrive("1", "physics", 8_gpus).request.user = "max";
  run_outside("1", harness.now - 48h);
  arrive("2", "a", 4_gpus);
  harness.pass(0s);
  harness.pass(5min);
  EXPECT_EQ(job("1")["tier"], "best-effort");
  EXPECT_EQ(state("1"), "running");
}

TEST_F(Managed, ARefusalIsToldToTheOwnerAndLiftedByANewPolicy) {
  arrive("1", "chemistry", 1_gpus);
  arrive("2", "physics", 1_gpus).request.user = "max";
  arrive("3", "a", 1_gpus).problem = "allot cannot place a heterogeneous job";
  arrive("4", "", 1_gpus);
  harness.pass(0s);
  harness.pass(2min);
  EXPECT_THAT(manager.notices.at("1").text, HasSubstr("chemistry"));
  EXPECT_THAT(manager.notices.at("2").text, HasSubstr("max"));
  EXPECT_EQ(manager.notices.at("3"), (Notice{Notice::Kind::refused, "allot cannot place a heterogeneous job"}));
  EXPECT_THAT(manager.notices.at("4").text, HasSubstr("give --account one of a, physics"));
  EXPECT_EQ(harness.get("/backend")["refused"].size(), 4);
  EXPECT_EQ(events("job.refused").size(), 4);

  harness.ask("PUT", "/policy", {{"text", std::string{managed_policy} + "  chemistry: {}\n"}});
  EXPECT_EQ(state("1"), "running");
  manager.jobs.erase("3");
  harness.pass(0s);
  EXPECT_EQ(harness.get("/backend")["refused"].size(), 2);
}

TEST_F(Managed, ANamespaceEntitlesItsPodsWhoeverIsListed) {
  manager.has_users = false;
  harness.restart();
  arrive("vision/pod/x", "vision", 1_gpus).request.user = "namespace/vision";
  arrive("a/pod/y", "a", 1_gpus).request.priority = 6;
  harness.pass(0s);
  EXPECT_EQ(harness.get("/jobs/vision%2Fpod%2Fx")["team"], "research/b");
  EXPECT_THAT(manager.notices.at("a/pod/y").text, HasSubstr("priority of 6"));
}

TEST_F(Managed, WithNoPolicyEveryAccountIsInTheOneTeam) {
  ServerHarness plain;
  plain.backend.managed.emplace().jobs["7"] = arrive("7", "physics", 1_gpus);
  plain.restart();
  EXPECT_EQ(plain.job(1)["team"], "default");
}

TEST_F(Managed, AJobWaitsForWhatItsManagerWaitsForAndItsOwnerIsToldWhy) {
  arrive("1", "a", 1_gpus).waits_for = "job 7 to finish";
  harness.pass(0s);
  EXPECT_EQ(job("1")["reason"], "not-ready");
  EXPECT_EQ(manager.notices.at("1").text, "it waits for job 7 to finish");

  harness.backend.taken = {8_gpus};
  manager.more.taken["gpu-1"] = {8_gpus};
  manager.jobs.at("1").waits_for.clear();
  harness.pass(0s);
  EXPECT_EQ(manager.notices.at("1").kind, Notice::Kind::no_room);

  harness.backend.taken = {};
  manager.more.taken["gpu-1"] = {};
  harness.pass(0s);
  EXPECT_EQ(state("1"), "running");
}

TEST_F(Managed, AStoppedJobIsResumedOrDismissedAsItAsked) {
  arrive("1", "a", 4_gpus).request.preemptible = false;
  arrive("2", "a", 2_gpus);
  arrive("3", "a", 2_gpus).request.resumable = false;
  harness.pass(0s);
  arrive("4", "physics", 4_gpus);
  harness.pass(1min);
  EXPECT_TRUE(harness.backend.causes.at(RunId{2}).resumes);
  EXPECT_FALSE(harness.backend.causes.at(RunId{3}).resumes);
  for (const char* id : {"2", "3"}) end(id, {.time = harness.now, .exit_code = 143, .told_to_stop = true}, false);
  EXPECT_EQ(state("2"), "waiting");
  EXPECT_EQ(state("3"), "stopped");
  EXPECT_EQ(state("4"), "running");
  EXPECT_THAT(manager.dismissed, ElementsAre(Key("3")));
}

TEST_F(Managed, ARefusedStopLeavesTheRunAndTakesAnother) {
  arrive("1", "a", 4_gpus);
  harness.pass(0s);
  harness.backend.more.nodes = {{.name = "gpu-2", .capacity = {4_gpus, plenty, plenty}}};
  manager.more.cluster_changed = true;
  arrive("2", "a", 4_gpus);
  arrive("3", "a", 4_gpus);
  harness.pass(1s);
  harness.backend.may_not_stop = {JobId{3}};
  arrive("4", "physics", 4_gpus);
  harness.pass(1min);
  harness.pass(1s);
  EXPECT_EQ(state("3"), "running");
  EXPECT_EQ(job("3")["runs"][0]["stop"], nullptr);
  EXPECT_EQ(state("2"), "stopping");
}

TEST_F(Managed, AJobThatAllotCancelsIsDismissedEvenAcrossARestart) {
  arrive("1", "a", 1_gpus).waits_for = "its time";
  harness.pass(0s);
  harness.order(1, "cancel");
  EXPECT_EQ(manager.dismissed.at("1"), "ada cancelled it");
  manager.dismissed.clear();
  harness.restart();
  EXPECT_THAT(manager.dismissed, Contains(Key("1")));
  EXPECT_EQ(job("1")["id"], 1);
}

TEST_F(Managed, NoChangeOfAJobEndsItsHold) {
  OutsideJob& outside = arrive("41", "a", 1_gpus);
  outside.waits_for = "its time";
  harness.pass(0s);
  harness.order(1, "hold");
  outside.waits_for.clear();
  outside.request.time_limit = 4min;
  outside.request.name = "another";
  harness.pass(1s);
  harness.restart();
  EXPECT_EQ(job("41")["reason"], "on-hold");
  harness.order(1, "release");
  harness.pass(1s);
  EXPECT_EQ(job("41")["name"], "another");
  EXPECT_EQ(state("41"), "running");
}

TEST_F(Managed, ARunIsChargedOnlyFromItsManagersStartAndNotAtAllIfThatNeverCame) {
  const Time decided = harness.now;
  for (const char* id : {"1", "2"}) arrive(id, "a", 2_gpus);
  harness.pass(0s);
  harness.pass(1min);
  end("1", {.time = decided + 50s, .exit_code = 0, .began = decided + 20s});
  manager.jobs.at("2").waits_for = "another try";
  end("2", {.time = harness.now, .cause = Outcome::refused, .again = true, .began = never}, false);
  const Json late = job("1")["runs"][0];
  const Json refused = job("2")["runs"][0];
  EXPECT_EQ(std::pair(late["start"], late["end"]), (std::pair<Json, Json>{1'800'000'020, 1'800'000'050}));
  EXPECT_EQ(refused["outcome"], "refused");
  EXPECT_EQ(refused["end"], refused["start"]);
  EXPECT_EQ(state("2"), "waiting");
}

TEST_F(Managed, OnlyAsManyJobsStartAsALimitOfTheManagersHasRoomFor) {
  manager.more.restrictions_changed = true;
  manager.more.drawn = {{{"3 licenses", 1}}};
  for (const char* id : {"1", "2", "3", "4"}) arrive(id, "a", 1_gpus).draws = {{"3 licenses", 1, 3}};
  manager.jobs.at("4").request.priority = 1;
  harness.pass(0s);
  const auto states = [&](std::initializer_list<const char*> ids) {
    std::vector<std::string> all;
    for (const char* id : ids) all.push_back(state(id));
    return all;
  };
  EXPECT_THAT(states({"1", "2", "3", "4"}), ElementsAre("running", "waiting", "waiting", "running"));
  EXPECT_THAT(harness.get("/jobs/slurm:2/why").dump(), HasSubstr("room under 3 licenses"));

  harness.ask("POST", "/jobs/slurm:2/hold", Json::object());
  end("1", {.time = harness.now, .exit_code = 0});
  EXPECT_THAT(states({"2", "3"}), ElementsAre("waiting", "running"));
}

TEST_F(Managed, WhatTheManagerDoesUnaskedIsRecorded) {
  for (const char* id : {"1", "2", "3", "4"}) arrive(id, "a", 2_gpus);
  arrive("5", "a", 2_gpus).waits_for = "its time";
  harness.pass(0s);
  end("1", {.time = harness.now, .exit_code = 143, .cause = Outcome::cancelled});
  end("2", {.time = harness.now, .exit_code = 0, .cause = Outcome::time_limit});
  end("3", {.time = harness.now, .cause = Outcome::node_failed}, false);
  end("4", {.time = harness.now, .exit_code = 1, .again = true}, false);
  manager.jobs.erase("5");
  harness.restart();
  EXPECT_EQ(job("1")["message"], "it was cancelled in Slurm");
  EXPECT_EQ(state("2"), "stopped");
  EXPECT_EQ(job("3")["runs"][0]["outcome"], "node-failed");
  EXPECT_EQ(job("3")["runs"].size(), 2);
  EXPECT_EQ(job("4")["runs"].size(), 2);
  EXPECT_EQ(job("5")["message"], "Slurm no longer has it");
}

TEST_F(Managed, AJobThatVanishesBeforeItsRunIsListedFreesItsGpus) {
  harness.backend.refuses_starts = true;
  arrive("1", "a", 8_gpus);
  harness.pass(0s);
  manager.jobs.erase("1");
  harness.pass(1s);
  EXPECT_EQ(state("1"), "cancelled");
  EXPECT_EQ(harness.get("/nodes")["nodes"][0]["free"], 8);
}

TEST_F(Managed, AJobThatWasStartedPastAllotGetsNoTermsThatItWouldHaveBeenRefused) {
  arrive("1", "a", 2_gpus).request.priority = 5;
  arrive("2", "a", 2_gpus).request.priority = 6;
  arrive("3", "physics", 2_gpus).request.user = "max";
  for (const char* id : {"1", "2", "3"}) run_outside(id, harness.now);
  harness.pass(0s);
  EXPECT_EQ(job("1")["priority"], 5);
  EXPECT_EQ(job("2")["priority"], 0);
  EXPECT_EQ(job("3")["tier"], "best-effort");

  for (const char* id : {"1", "2", "3"}) end(id, {.time = harness.now, .exit_code = 1, .again = true}, false);
  EXPECT_EQ(state("1"), "running");
  EXPECT_THAT(manager.notices.at("2").text, HasSubstr("priority of 6"));
  EXPECT_EQ(manager.notices.at("3").kind, Notice::Kind::refused);
}

TEST_F(Managed, AJobThatWasStartedPastAllotIsPreemptibleBeyondItsGuarantee) {
  for (const char* id : {"1", "2"}) {
    arrive(id, "a", 4_gpus).request.preemptible = false;
    run_outside(id, harness.now);
  }
  arrive("3", "physics", 4_gpus);
  harness.pass(0s);
  harness.pass(1min);
  EXPECT_EQ(state("1"), "running");
  EXPECT_EQ(state("2"), "stopping");
}

TEST_F(Managed, AJobThatIsNotResumableEndsWithItsNodeThoughItsManagerPutsItBack) {
  arrive("1", "a", 1_gpus).request.job_class = WorkloadClass::interactive;
  harness.pass(0s);
  end("1", {.time = harness.now, .cause = Outcome::node_failed}, false);
  EXPECT_EQ(harness.backend.launches.size(), 1);
  EXPECT_THAT(manager.dismissed, ElementsAre(Key("1")));
}

TEST_F(Managed, AJobThatCannotBeDescribedAfterARestartKeepsItsPlace) {
  arrive("1", "a", 1_gpus).waits_for = "its pod";
  harness.pass(0s);
  for (const char* id : {"1", "2"}) manager.jobs[id] = {.id = id, .waits_for = "its pod"};
  harness.restart();
  EXPECT_THAT(harness.get("/backend")["refused"], IsEmpty());
  arrive("1", "a", 1_gpus);
  harness.pass(0s);
  EXPECT_EQ(harness.state(1), "running");
}

TEST_F(Managed, AJobThatEndedAndIsPutBackIsANewJob) {
  arrive("41", "a", 1_gpus);
  harness.pass(0s);
  end("41", {.time = harness.now, .exit_code = 3}, false);
  EXPECT_EQ(harness.state(1), "failed");
  EXPECT_EQ(job("41")["id"], 2);
}

TEST_F(Managed, AChangedJobKeepsItsAgeAndAPriorityLastsUntilItIsChangedAgain) {
  OutsideJob& outside = arrive("41", "a", 1_gpus);
  outside.waits_for = "its time";
  harness.pass(0s);
  harness.order(1, "priority", {{"priority", 9}});
  harness.restart();
  EXPECT_EQ(job("41")["priority"], 9);
  outside.request.priority = 2;
  harness.pass(1min);
  EXPECT_EQ(harness.job(1)["priority"], 2);

  outside.request.resources.gpus = 2_gpus;
  harness.pass(0s);
  EXPECT_EQ(harness.job(1)["gpus"], 2);

  outside.request.name = "another";
  outside.submitted = harness.now;
  harness.pass(0s);
  EXPECT_EQ(harness.state(1), "cancelled");
  EXPECT_EQ(job("41")["gpus"], 2);
  EXPECT_EQ(job("41")["submitted"], 1'800'000'000);
}

TEST_F(Managed, NothingIsDecidedWhileTheManagerIsAway) {
  manager.more.trouble = "slurmctld does not answer";
  harness.pass(0s);
  const int id = harness.submit({{"team", "a"}, {"gpus", 1}});
  harness.pass(1min);
  EXPECT_THAT(harness.get("/jobs/1/why")["text"], HasSubstr("slurmctld does not answer"));
  EXPECT_EQ(harness.get("/backend")["trouble"], "slurmctld does not answer");
  manager.more.trouble.clear();
  harness.pass(0s);
  EXPECT_EQ(harness.state(id), "running");
  EXPECT_EQ(harness.backend.launches.at(0).home, "a");
}

TEST_F(Managed, NewNodesAdmitWhatWasTooLarge) {
  arrive("1", "a", 1_gpus).request.gpu_models = {"B200"};
  harness.pass(0s);
  EXPECT_EQ(manager.notices.at("1").kind, Notice::Kind::refused);
  harness.backend.more.nodes = {{.name = "gpu-2", .capacity = {8_gpus, plenty, plenty}, .model = "B200"}};
  manager.more.cluster_changed = true;
  harness.pass(0s);
  EXPECT_EQ(state("1"), "running");
}

TEST_F(Managed, DrainsGoBothWays) {
  harness.ask("POST", "/nodes/gpu-1/drain");
  EXPECT_THAT(manager.drained, ElementsAre("gpu-1"));
  harness.ask("POST", "/nodes/gpu-1/resume");
  EXPECT_THAT(manager.drained, IsEmpty());
  EXPECT_THAT(manager.resumed, ElementsAre("gpu-1"));

  harness.backend.more.outages = {{.nodes = {"gpu-1"}, .from = harness.now}};
  manager.more.cluster_changed = true;
  harness.pass(0s);
  EXPECT_EQ(harness.get("/nodes")["nodes"][0]["state"], "drained");
  EXPECT_THAT(manager.drained, IsEmpty());
}

TEST_F(Managed, AJobOfItsOwnWaitsForItsPodAndIsDismissedWhenCancelled) {
  const int id = harness.submit({{"team", "a"}, {"gpus", 1}});
  manager.jobs["a/job/allot-1"] = {.id = "a/job/allot-1", .waits_for = "its pod", .own = JobId{id}};
  harness.exit(id, std::nullopt);
  EXPECT_EQ(harness.job(id)["reason"], "not-ready");
  harness.order(id, "cancel");
  EXPECT_THAT(manager.dismissed, Contains(Key("a/job/allot-1")));
}

TEST_F(Managed, AStateFolderWithJobsKeepsToItsBackEnd) {
  harness.submit({{"team", "a"}, {"gpus", 1}});
  manager.has_users = false;
  EXPECT_THAT([&] { harness.restart(); }, testing::ThrowsMessage<BadInput>(HasSubstr("jobs of --backend slurm")));
}

TEST_F(Managed, AWatchedPolicyIsAppliedWhenItChangesAndABadOneIsNot) {
  harness.settings.watched_policy = harness.folder / "policy.yaml";
  const auto write = [&](const std::string& text) {
    std::ofstream{harness.settings.watched_policy} << text;
    for (int look = 0; look < 3; ++look) harness.pass(1s);
  };
  harness.restart();
  write("version: 1\nteams: {a: {guarantee: 9}}");
  EXPECT_EQ(harness.get("/policy")["version"], 1);
  EXPECT_THAT(harness.get("/status")["policy_file_refused"].dump(), HasSubstr("policy.yaml"));
  EXPECT_THAT(harness.offer({"GET", "/metrics", "Bearer secret"}).value().body,
              HasSubstr("allot_policy_file_refused 1\n"));
  write("version: 1\nteams: {a: {guarantee: 8}}");
  EXPECT_EQ(harness.get("/status")["policy_file_refused"], nullptr);
  EXPECT_EQ(harness.get("/policy")["version"], 2);
  harness.ask("PUT", "/policy", {{"text", managed_policy}});
  write("version: 1\nteams: {a: {guarantee: 8}}");
  EXPECT_EQ(harness.get("/policy")["text"], managed_policy);
}

TEST_F(Managed, AWatchedPolicyIsReadInItsEncodingEachTime) {
  harness.settings.watched_policy = harness.folder / "policy.yaml";
  harness.settings.policy_encoding = {"windows-1252"};
  harness.restart();
  // The second is UTF-8, and is not applied.
  for (const char* text : {"teams: {a: } # \xE9quipe", "teams: {a: } # équipes"}) {
    std::ofstream{harness.settings.watched_policy} << text;
    for (int look = 0; look < 3; ++look) harness.pass(1s);
    EXPECT_EQ(harness.get("/policy")["text"], "teams: {a: } # équipe");
  }
}

class Observed : public Managed {
 protected:
  Observed() {
    manager.only_observes = true;
    harness.restart();
  }
};

TEST_F(Observed, KeepsAccountsOfWhatRunsAndSaysWhatItWouldDo) {
  arrive("1", "a", 8_gpus).request.checkpoints = true;
  run_outside("1", harness.now - 2h);
  arrive("2", "physics", 4_gpus);
  harness.pass(0s);
  harness.pass(10s);
  EXPECT_EQ(state("1"), "running");
  EXPECT_EQ(job("1")["runs"][0]["charged"], 7210);
  EXPECT_EQ(job("2")["reason"], "victims-stopping");
  EXPECT_THAT(events("would.stop"), ElementsAre(AllOf(HasSubstr("job 1 runs"), HasSubstr("job 2"))));

  end("1", {.time = harness.now, .exit_code = 0});
  const Json would = harness.get("/backend")["would"];
  ASSERT_EQ(would.size(), 1);
  EXPECT_EQ(would[0]["outside"], "2");
  EXPECT_EQ(job("2")["message"], "it waits for Slurm to start it; allot would start it now, on gpu-1");
  EXPECT_EQ(harness.backend.launches.size(), 1);
  EXPECT_THAT(harness.backend.told_to_stop, IsEmpty());
  EXPECT_THAT(manager.notices, IsEmpty());
}

TEST_F(Observed, ARunThatWasMissedWholeIsChargedForItsTrueLength) {
  harness.pass(1h);
  arrive("1", "a", 6_gpus);  // Two beyond the guarantee.
  run_outside("1", harness.now - 50min);
  harness.pass(0s);
  end("1", {.time = harness.now - 20min, .exit_code = 0});
  EXPECT_EQ(job("1")["runs"][0]["charged"], 1800);
  EXPECT_EQ(harness.get("/teams")["teams"][0]["used_gpu_hours"], 1.0);
}

TEST_F(Observed, WhatThePolicyWouldRefuseStillCounts) {
  arrive("1", "a", 2_gpus).request.tier = "urgent";
  arrive("2", "chemistry", 3_gpus);
  for (const char* id : {"1", "2"}) run_outside(id, harness.now);
  harness.pass(0s);
  EXPECT_EQ(harness.get("/teams")["teams"][0]["held"], 2);
  EXPECT_EQ(harness.get("/nodes")["nodes"][0]["taken"], 3);
  EXPECT_EQ(harness.get("/backend")["refused"][0]["running"], true);
}

TEST_F(Observed, RefusesToChangeAnything) {
  arrive("1", "a", 1_gpus);
  harness.pass(0s);
  for (const char* path : {"/jobs/1/cancel", "/jobs/1/hold", "/jobs/1/drill", "/nodes/gpu-1/drain"}) {
    EXPECT_THAT(harness.ask("POST", path).error(), HasSubstr("only observes")) << path;
  }
  EXPECT_THAT([&] { harness.submit({{"gpus", 1}}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("only observes")));
}

}  // namespace
}  // namespace allot::server
