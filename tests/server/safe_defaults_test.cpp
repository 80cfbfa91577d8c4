#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(ANewJob, StartsWithAnEmptyLog) {
  ServerHarness harness;
  harness.backend.logs[JobId{1}] = "another user's secret";
  harness.submit({{"gpus", 1}, {"on_hold", true}});
  EXPECT_EQ(harness.backend.logs[JobId{1}], "");
  harness.backend.logs[JobId{1}] = "more, from a run that the restore forgot";
  harness.order(1, "release");
  EXPECT_EQ(harness.backend.logs[JobId{1}], "");
}

TEST(ANewJob, HasItsNumbersAsTheyWereWritten) {
  ServerHarness harness;
  const std::string body = R"({"gpus": 1, "name": 1.10, "command": ["python", 3.10, 1e3], "environment": {"V": 2.50}})";
  ASSERT_EQ(harness.offer({"POST", "/api/v1/jobs", "Bearer secret", body})->status, http::Status::created);
  harness.pass({});
  EXPECT_THAT(harness.backend.launches.at(0).command.arguments, testing::ElementsAre("python", "3.10", "1e3"));
  EXPECT_EQ(harness.backend.launches.at(0).command.environment.at("V"), "2.50");
  EXPECT_EQ(harness.job(1)["name"], "1.10");
}

TEST(AnArray, MustGiveEachJobACheckpointFolderOfItsOwn) {
  ServerHarness harness;
  Json sweep{{"gpus", 1}, {"command", Json::array({"train"})}, {"directory", "/100%j"}, {"array", "4-5"}};
  sweep["checkpoint_dir"] = "saves-%A";
  EXPECT_THAT(harness.ask("POST", "/jobs", sweep).error(), HasSubstr("put %a in it"));
  sweep["checkpoint_dir"] = "saves-%x";
  EXPECT_THAT(harness.ask("POST", "/jobs", sweep).error(), HasSubstr("% can begin only %j"));
  sweep["checkpoint_dir"] = "saves-%A/%a";
  harness.submit(sweep);
  EXPECT_EQ(harness.backend.launches.at(1).command.checkpoint_dir, "/100%j/saves-1/5");
}

TEST(ATerminal, IsReadByItsOwnerAloneUnlessTheyAskForALog) {
  ServerHarness harness;
  const std::string bo = harness.token_for("bo");
  Json shell{{"gpus", 1}, {"command", Json::array({"sh"})}, {"input", "terminal"}};
  harness.ask_with(bo, "POST", "/jobs", shell);
  shell["log_terminal"] = true;
  harness.ask_with(bo, "POST", "/jobs", shell);
  EXPECT_EQ(harness.ask_with(bo, "GET", "/jobs/1/logs").status, 200);
  EXPECT_EQ(harness.ask("GET", "/jobs/1/logs").status, 403);
  EXPECT_EQ(harness.ask("GET", "/jobs/2/logs").status, 200);
}

TEST(AReservation, ThatLeavesGuaranteesUncoveredNamesThemAndNeedsForce) {
  ServerHarness harness;
  harness.backend.more.nodes.push_back({.name = "gpu-2", .capacity = {8_gpus, plenty, plenty}});
  harness.restart("version: 1\nteams: {a: {guarantee: 8}, lab: {teams: {b: {guarantee: 4}, c: {}}}}");
  const auto reserve = [&](const std::string& team, Json body) {
    body.update({{"name", "launch"}, {"team", team}, {"gpus", 8}});
    return harness.ask("POST", "/reservations", body);
  };
  EXPECT_THAT(reserve("lab/c", Json::object()).error(),
              AllOf(HasSubstr("4 too few for the guarantees of a (8), lab/b (4)"),
                    HasSubstr("takes whole nodes, so lower those guarantees, or give --force")));
  EXPECT_THAT(harness.ask("POST", "/reservations", {{"name", "all"}, {"team", "lab/c"}, {"gpus", 16}}).error(),
              HasSubstr("reserve fewer of them"));
  EXPECT_EQ(reserve("lab/c", {{"dry_run", true}}).body["uncovered"].size(), 1);
  EXPECT_EQ(harness.get("/reservations")["reservations"].size(), 0);
  EXPECT_EQ(reserve("lab/c", {{"force", true}}).status, 201);
}

TEST(AReservation, AddsToItsTeamsGuaranteeAndCoversNoneOfIt) {
  const auto uncovered = [](const std::string& teams) {
    ServerHarness harness;
    harness.backend.more.nodes.push_back({.name = "gpu-2", .capacity = {8_gpus, plenty, plenty}});
    harness.restart("version: 1\nteams: " + teams);
    const Json launch{{"name", "launch"}, {"team", "a"}, {"gpus", 8}, {"dry_run", true}};
    return harness.ask("POST", "/reservations", launch).body["uncovered"].dump();
  };
  EXPECT_THAT(uncovered("{a: {guarantee: 8}, b: {guarantee: 4}}"),
              HasSubstr("leaves 8 of the GPUs in pool default, 4 too few for the guarantees of a (8), b (4), since a "
                        "reservation adds to its team's guarantee"));
  EXPECT_EQ(uncovered("{a: {guarantee: 4}, b: {guarantee: 4}}"), "[]");
  EXPECT_EQ(uncovered("{a: {guarantee: 16}, b: {}}"), "[]");
}

TEST(AReservation, IsJudgedAgainstAGuaranteeThatBeginsLater) {
  ServerHarness harness{"version: 1\nteams: {a: {guarantee: [{gpus: 4, days: sun}]}, b: {}}"};
  Json launch{{"name", "launch"}, {"team", "b"}, {"gpus", 8}, {"for", "3d"}};
  EXPECT_THAT(harness.ask("POST", "/reservations", launch).error(), HasSubstr("at 2027-01-17 00:00 it leaves 0"));
  launch["for"] = "1d";
  EXPECT_EQ(harness.ask("POST", "/reservations", launch).status, 201);
}

TEST(TopUps, NeverMakeABudgetNegative) {
  ServerHarness harness{"version: 1\nteams: {a: {budget: {gpu_hours: 1e9, per: month}}}"};
  const Json huge{{"team", "a"}, {"gpu_hours", 1e9}};
  EXPECT_EQ(harness.ask("POST", "/top-ups", huge).status, 200);
  EXPECT_THAT(harness.ask("POST", "/top-ups", huge).error(), HasSubstr("limited to 1000000000 GPU-hours in a period"));
  EXPECT_EQ(harness.get("/teams")["teams"][0]["budget"]["left"], 2e9);
}

}  // namespace
}  // namespace allot::server
