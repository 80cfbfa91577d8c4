#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* two_teams = "version: 1\nteams: {a: {}, b: {}}";
constexpr const char* a_is_limited = "version: 1\nteams: {a: {limit: 4}, b: {}}";

Answered apply(Office& office, const std::string& text, bool dry_run = false) {
  return office.ask("PUT", "/policy", {{"text", text}, {"source", "new.yaml"}, {"dry_run", dry_run}});
}

TEST(Drain, EmptiesTheNodeAtTheMinimumAndOutlastsARestart) {
  Office office;
  const int id = office.submit({{"gpus", 1}, {"min_runtime", "30m"}, {"checkpoints", true}});
  const Json node = office.ask("POST", "/nodes/gpu-1/drain").body;
  EXPECT_EQ(node["state"], "draining");
  EXPECT_EQ(node["empty_by"], 1'800'000'000 + 32 * 60);
  office.restart();
  office.pass(30min);
  office.exit(id, 143);
  EXPECT_EQ(office.job(id)["reason"], "nodes-closed");
  office.ask("POST", "/nodes/gpu-1/resume");
  EXPECT_EQ(office.state(id), "running");
}

TEST(Maintenance, ThatWouldBreakAMinimumIsRefusedWithTheEarliestTime) {
  Office office;
  office.submit({{"gpus", 1}, {"checkpoints", true}});
  EXPECT_THAT(office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+10m"}}).error(),
              HasSubstr("2027-01-15 09:02"));
  EXPECT_EQ(office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "2027-01-15 09:02"}, {"for", "1h"}}).status, 200);
  office.pass(1h);
  EXPECT_EQ(office.state(1), "stopping");
}

TEST(Maintenance, ThatIsStillToComeOutlastsAResume) {
  Office office;
  office.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+7d"}});
  office.ask("POST", "/nodes/gpu-1/drain");
  EXPECT_EQ(office.ask("POST", "/nodes/gpu-1/resume").body["outage"]["kind"], "maintenance");
  EXPECT_EQ(office.ask("POST", "/nodes/gpu-1/resume", {{"cancel_maintenance", true}}).body["outage"], nullptr);
}

TEST(Reservation, KeepsOtherTeamsOutUntilItIsRemoved) {
  Office office{two_teams};
  const Json launch{{"name", "launch"}, {"team", "a"}, {"gpus", 8}, {"for", "1d"}};
  EXPECT_EQ(office.ask("POST", "/reservations", launch).body["nodes"][0], "gpu-1");
  const int outsider = office.submit({{"team", "b"}, {"gpus", 1}});
  apply(office, a_is_limited);
  office.restart();
  EXPECT_EQ(office.job(outsider)["reason"], "nodes-closed");
  const Json rival{{"name", "rival"}, {"team", "b"}, {"nodes", Json::array({"gpu-1"})}, {"for", "1h"}};
  EXPECT_THAT(office.ask("POST", "/reservations", rival).error(), AllOf(HasSubstr("launch"), HasSubstr("rival")));
  office.ask("DELETE", "/reservations/launch");
  EXPECT_EQ(office.state(outsider), "running");
}

TEST(Reservation, OpensOnlyWhenOtherTeamsMinimumsHaveEnded) {
  Office office{two_teams};
  office.submit({{"team", "b"}, {"gpus", 1}});
  Json launch{{"name", "launch"}, {"team", "a"}, {"gpus", 8}, {"from", "now"}};
  EXPECT_THAT(office.ask("POST", "/reservations", launch).error(), HasSubstr("too soon"));
  launch.erase("from");
  EXPECT_EQ(office.ask("POST", "/reservations", launch).body["from"], 1'800'000'000 + 62 * 60);
}

TEST(TopUp, LetsATeamThatHasSpentItsBudgetRunAgain) {
  Office office{"version: 1\nteams: {a: {budget: {gpu_hours: 8, per: month, then: wait}}, b: {}}"};
  const int id = office.submit({{"team", "a"}, {"gpus", 8}, {"checkpoints", true}});
  office.pass(1h);
  office.exit(id, 143);
  EXPECT_EQ(office.job(id)["reason"], "budget-spent");
  EXPECT_EQ(office.ask("POST", "/top-ups", {{"team", "a"}, {"gpu_hours", 100}}).body["budget"]["left"], 100);
  EXPECT_EQ(office.state(id), "running");
  EXPECT_THAT(office.ask("POST", "/top-ups", {{"team", "b"}, {"gpu_hours", 1}}).error(), HasSubstr("no budget"));
}

TEST(PolicyChange, ADryRunNamesTheRunsThatItWouldStopAndWhen) {
  Office office{two_teams};
  office.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", true}});
  office.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", true}});
  const Json review = apply(office, a_is_limited, /*dry_run=*/true).body;
  ASSERT_EQ(review["effects"].size(), 1);
  EXPECT_EQ(review["effects"][0]["outcome"], "limit");
  EXPECT_EQ(review["effects"][0]["time"], 1'800'003'600);
  EXPECT_EQ(office.get("/policy")["text"], two_teams);
}

TEST(PolicyChange, NamesTheJobsThatCouldNeverStartAgain) {
  Office office{two_teams};
  for (const int gpus : {8, 6, 4}) office.submit({{"team", "a"}, {"gpus", gpus}});
  std::vector<int> stranded;
  const Json review = apply(office, a_is_limited).body;
  for (const Json& effect : review["effects"]) {
    if (effect["effect"] != "cannot-start") continue;
    stranded.push_back(effect["id"]);
    EXPECT_THAT(effect["message"], HasSubstr("may hold at most 4"));
  }
  EXPECT_THAT(stranded, testing::ElementsAre(1, 2));
}

TEST(PolicyChange, NamesTheJobsThatLoseTheirTierButNotThoseThatKeepTheirTerms) {
  Office office{"version: 1\ntiers: [urgent]\nteams: {a: {tiers: [urgent]}}"};
  for (const char* tier : {"urgent", "urgent", "normal"})
    office.submit({{"gpus", 8}, {"tier", tier}, {"min_runtime", "8h"}, {"grace", "2m"}});
  const Json review = apply(office, "version: 1\ncontract: {max_min_runtime: 2h, grace: 1m}\nteams: {a: {}}").body;
  ASSERT_EQ(review["effects"].size(), 1);
  EXPECT_EQ(review["effects"][0]["id"], 2);
  EXPECT_EQ(review["effects"][0]["effect"], "loses-tier");
  office.exit(1, 0);
  EXPECT_EQ(office.job(2)["runs"][0]["tier"], "normal");
}

TEST(Order, WithAKeyThatItDoesNotTakeIsRefusedAndNotCarriedOut) {
  Office office;
  const int id = office.submit({{"gpus", 1}});
  for (const char* path : {"/jobs/1/cancel", "/jobs/1/hold", "/jobs/1/drill", "/nodes/gpu-1/drain"}) {
    EXPECT_THAT(office.ask("POST", path, {{"pretend", true}}).error(), HasSubstr("unknown key 'pretend'")) << path;
  }
  EXPECT_EQ(office.state(id), "running");
}

TEST(PolicyChange, ThatWouldOrphanJobsIsRefusedWithTheirIds) {
  Office office{two_teams};
  for (const char* team : {"a", "b", "a"}) office.submit({{"team", team}, {"gpus", 4}});
  EXPECT_THAT(apply(office, "version: 1\nteams: {b: {}}").error(),
              HasSubstr("team a is removed, but it has jobs: 1, 3"));
  EXPECT_THAT(apply(office, "version: 1\nteams: {a: {}, b: {teams: {c: {}}}}").error(), HasSubstr("has jobs: 2"));
  EXPECT_THAT(apply(office, "version: 1\nteams: {a: {guarantee: 9}, b: {}}").error(), HasSubstr("new.yaml"));
  EXPECT_THROW(office.restart("version: 1\nteams: {b: {}}"), BadInput);
  office.restart();
  EXPECT_EQ(office.get("/policy")["version"], 1);
}

TEST(PolicyChange, IsRolledBackAsANewVersion) {
  Office office{two_teams};
  EXPECT_EQ(office.ask("POST", "/policy/rollback").status, 400);
  apply(office, a_is_limited);
  office.submit({{"team", "a"}, {"gpus", 4}});
  const int second = office.submit({{"team", "a"}, {"gpus", 4}});
  EXPECT_EQ(office.ask("POST", "/policy/rollback").body["version"], 3);
  EXPECT_EQ(office.state(second), "running");
}

TEST(PolicyChange, IsUndoneByARestartOnlyIfTheFileHasChanged) {
  Office office{two_teams};
  apply(office, a_is_limited);
  office.restart(two_teams);
  EXPECT_EQ(office.get("/policy")["text"], a_is_limited);
  office.restart("version: 1\nteams: {c: {}}");
  EXPECT_EQ(office.get("/policy")["version"], 3);
}

}  // namespace
}  // namespace allot::server
