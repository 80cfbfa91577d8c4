#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* two_teams = "version: 1\nteams: {a: {}, b: {}}";
constexpr const char* a_is_limited = "version: 1\nteams: {a: {limit: 4}, b: {}}";

Answered apply(ServerHarness& harness, const std::string& text, bool dry_run = false) {
  return harness.ask("PUT", "/policy", {{"text", text}, {"source", "new.yaml"}, {"dry_run", dry_run}});
}

TEST(Drain, EmptiesTheNodeAtTheMinimumAndOutlastsARestart) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}, {"min_runtime", "30m"}, {"checkpoints", true}});
  const Json node = harness.ask("POST", "/nodes/gpu-1/drain").body;
  EXPECT_EQ(node["state"], "draining");
  EXPECT_EQ(node["empty_by"], 1'800'000'000 + 32 * 60);
  harness.restart();
  harness.pass(30min);
  harness.exit(id, 143);
  EXPECT_EQ(harness.job(id)["reason"], "nodes-closed");
  harness.ask("POST", "/nodes/gpu-1/resume");
  EXPECT_EQ(harness.state(id), "running");
}

TEST(Maintenance, ThatWouldBreakAMinimumIsRefusedWithTheEarliestTime) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}, {"checkpoints", true}});
  EXPECT_THAT(harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+10m"}}).error(),
              HasSubstr("2027-01-15 09:02"));
  EXPECT_EQ(harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "2027-01-15 09:02"}, {"for", "1h"}}).status, 200);
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "stopping");
}

TEST(Maintenance, ThatIsStillToComeOutlastsAResume) {
  ServerHarness harness;
  harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+7d"}});
  harness.ask("POST", "/nodes/gpu-1/drain");
  EXPECT_EQ(harness.ask("POST", "/nodes/gpu-1/resume").body["outage"]["kind"], "maintenance");
  EXPECT_EQ(harness.ask("POST", "/nodes/gpu-1/resume", {{"cancel_maintenance", true}}).body["outage"], nullptr);
}

TEST(Reservation, KeepsOtherTeamsOutUntilItIsRemoved) {
  ServerHarness harness{two_teams};
  const Json launch{{"name", "launch"}, {"team", "a"}, {"gpus", 8}, {"for", "1d"}};
  EXPECT_EQ(harness.ask("POST", "/reservations", launch).body["nodes"][0], "gpu-1");
  const int outsider = harness.submit({{"team", "b"}, {"gpus", 1}});
  apply(harness, a_is_limited);
  harness.restart();
  EXPECT_EQ(harness.job(outsider)["reason"], "nodes-closed");
  const Json rival{{"name", "rival"}, {"team", "b"}, {"nodes", Json::array({"gpu-1"})}, {"for", "1h"}};
  EXPECT_THAT(harness.ask("POST", "/reservations", rival).error(), AllOf(HasSubstr("launch"), HasSubstr("rival")));
  harness.ask("DELETE", "/reservations/launch");
  EXPECT_EQ(harness.state(outsider), "running");
}

TEST(Reservation, OpensOnlyWhenOtherTeamsMinimumsHaveEnded) {
  ServerHarness harness{two_teams};
  harness.submit({{"team", "b"}, {"gpus", 1}});
  Json launch{{"name", "launch"}, {"team", "a"}, {"gpus", 8}, {"from", "now"}};
  EXPECT_THAT(harness.ask("POST", "/reservations", launch).error(), HasSubstr("too soon"));
  launch.erase("from");
  EXPECT_EQ(harness.ask("POST", "/reservations", launch).body["from"], 1'800'000'000 + 62 * 60);
}

TEST(TopUp, LetsATeamThatHasSpentItsBudgetRunAgain) {
  ServerHarness harness{"version: 1\nteams: {a: {budget: {gpu_hours: 8, per: month, then: wait}}, b: {}}"};
  const int id = harness.submit({{"team", "a"}, {"gpus", 8}, {"checkpoints", true}});
  harness.pass(1h);
  harness.exit(id, 143);
  EXPECT_EQ(harness.job(id)["reason"], "budget-spent");
  EXPECT_EQ(harness.ask("POST", "/top-ups", {{"team", "a"}, {"gpu_hours", 100}}).body["budget"]["left"], 100);
  EXPECT_EQ(harness.state(id), "running");
  EXPECT_THAT(harness.ask("POST", "/top-ups", {{"team", "b"}, {"gpu_hours", 1}}).error(), HasSubstr("no budget"));
}

TEST(PolicyChange, ADryRunNamesTheRunsThatItWouldStopAndWhen) {
  ServerHarness harness{two_teams};
  harness.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", true}});
  harness.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", true}});
  const Json review = apply(harness, a_is_limited, /*dry_run=*/true).body;
  ASSERT_EQ(review["effects"].size(), 1);
  EXPECT_EQ(review["effects"][0]["outcome"], "limit");
  EXPECT_EQ(review["effects"][0]["time"], 1'800'003'600);
  EXPECT_EQ(harness.get("/policy")["text"], two_teams);
}

TEST(PolicyChange, SaysHowFarItHasLookedIfThatIsNotToTheLastMinimum) {
  // So short a window calls for a decision every two seconds.
  const std::string restless = "version: 1\nfair_share: {window: 10m}\nteams: {a: {}, b: {}}";
  ServerHarness harness{restless};
  for (const char* team : {"a", "b"})
    harness.submit({{"team", team}, {"gpus", 8}, {"min_runtime", "8h"}, {"checkpoints", true}});
  const Json review = apply(harness, restless + "\n", /*dry_run=*/true).body;
  EXPECT_THAT(review["warnings"].dump(), HasSubstr("too long to foresee which runs it stops after"));
  EXPECT_EQ(review["effects"].size(), 0);
}

TEST(PolicyChange, NamesTheJobsThatCouldNeverStartAgain) {
  ServerHarness harness{two_teams};
  for (const int gpus : {8, 6, 4}) harness.submit({{"team", "a"}, {"gpus", gpus}});
  std::vector<int> stranded;
  const Json review = apply(harness, a_is_limited).body;
  for (const Json& effect : review["effects"]) {
    if (effect["effect"] != "cannot-start") continue;
    stranded.push_back(effect["id"]);
    EXPECT_THAT(effect["message"], HasSubstr("may use at most 4"));
  }
  EXPECT_THAT(stranded, testing::ElementsAre(1, 2));
}

TEST(PolicyChange, NamesTheJobsThatLoseTheirTierButNotThoseThatKeepTheirTerms) {
  ServerHarness harness{"version: 1\ntiers: [urgent]\nteams: {a: {tiers: [urgent]}}"};
  for (const char* tier : {"urgent", "urgent", "normal"})
    harness.submit({{"gpus", 8}, {"tier", tier}, {"min_runtime", "8h"}, {"grace", "2m"}});
  const Json review = apply(harness, "version: 1\ncontract: {max_min_runtime: 2h, grace: 1m}\nteams: {a: {}}").body;
  ASSERT_EQ(review["effects"].size(), 1);
  EXPECT_EQ(review["effects"][0]["id"], 2);
  EXPECT_EQ(review["effects"][0]["effect"], "loses-tier");
  harness.exit(1, 0);
  EXPECT_EQ(harness.job(2)["runs"][0]["tier"], "normal");
}

TEST(Order, WithAKeyThatItDoesNotTakeIsRefusedAndNotCarriedOut) {
  ServerHarness harness;
  const int id = harness.submit({{"gpus", 1}});
  for (const char* path : {"/jobs/1/cancel", "/jobs/1/hold", "/jobs/1/drill", "/nodes/gpu-1/drain"}) {
    EXPECT_THAT(harness.ask("POST", path, {{"pretend", true}}).error(), HasSubstr("unknown key 'pretend'")) << path;
  }
  EXPECT_EQ(harness.state(id), "running");
}

TEST(PolicyChange, ThatWouldOrphanJobsIsRefusedWithTheirIds) {
  ServerHarness harness{two_teams};
  for (const char* team : {"a", "b", "a"}) harness.submit({{"team", team}, {"gpus", 4}});
  EXPECT_THAT(apply(harness, "version: 1\nteams: {b: {}}").error(),
              HasSubstr("team a is removed, but it has jobs: 1, 3"));
  EXPECT_THAT(apply(harness, "version: 1\nteams: {a: {}, b: {teams: {c: {}}}}").error(), HasSubstr("has jobs: 2"));
  EXPECT_THAT(apply(harness, "version: 1\nteams: {a: {guarantee: 9}, b: {}}").error(), HasSubstr("new.yaml"));
  EXPECT_THROW(harness.restart("version: 1\nteams: {b: {}}"), BadInput);
  harness.restart();
  EXPECT_EQ(harness.get("/policy")["version"], 1);
}

TEST(PolicyChange, IsRolledBackAsANewVersion) {
  ServerHarness harness{two_teams};
  EXPECT_EQ(harness.ask("POST", "/policy/rollback").status, 400);
  apply(harness, a_is_limited);
  harness.submit({{"team", "a"}, {"gpus", 4}});
  const int second = harness.submit({{"team", "a"}, {"gpus", 4}});
  EXPECT_EQ(harness.ask("POST", "/policy/rollback").body["version"], 3);
  EXPECT_EQ(harness.state(second), "running");
}

TEST(PolicyChange, IsUndoneByARestartOnlyIfTheFileHasChanged) {
  ServerHarness harness{two_teams};
  apply(harness, a_is_limited);
  harness.restart(two_teams);
  EXPECT_EQ(harness.get("/policy")["text"], a_is_limited);
  harness.restart("version: 1\nteams: {c: {}}");
  EXPECT_EQ(harness.get("/policy")["version"], 3);
}

}  // namespace
}  // namespace allot::server
