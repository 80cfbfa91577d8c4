#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(ANewJob, StartsWithAnEmptyLog) {
  Office office;
  office.backend.logs[JobId{1}] = "another user's secret";
  office.submit({{"gpus", 1}, {"on_hold", true}});
  EXPECT_EQ(office.backend.logs[JobId{1}], "");
  office.backend.logs[JobId{1}] = "more, from a run that the restore forgot";
  office.order(1, "release");
  EXPECT_EQ(office.backend.logs[JobId{1}], "");
}

TEST(ANewJob, HasItsNumbersAsTheyWereWritten) {
  Office office;
  const std::string body = R"({"gpus": 1, "name": 1.10, "command": ["python", 3.10, 1e3], "environment": {"V": 2.50}})";
  ASSERT_EQ(office.offer({"POST", "/api/v1/jobs", "Bearer secret", body})->status, http::Status::created);
  office.pass({});
  EXPECT_THAT(office.backend.launches.at(0).command.arguments, testing::ElementsAre("python", "3.10", "1e3"));
  EXPECT_EQ(office.backend.launches.at(0).command.environment.at("V"), "2.50");
  EXPECT_EQ(office.job(1)["name"], "1.10");
}

TEST(AnArray, MustGiveEachJobACheckpointFolderOfItsOwn) {
  Office office;
  Json sweep{{"gpus", 1}, {"command", Json::array({"train"})}, {"directory", "/100%j"}, {"array", "4-5"}};
  sweep["checkpoint_dir"] = "saves-%A";
  EXPECT_THAT(office.ask("POST", "/jobs", sweep).error(), HasSubstr("put %a in it"));
  sweep["checkpoint_dir"] = "saves-%x";
  EXPECT_THAT(office.ask("POST", "/jobs", sweep).error(), HasSubstr("% can begin only %j"));
  sweep["checkpoint_dir"] = "saves-%A/%a";
  office.submit(sweep);
  EXPECT_EQ(office.backend.launches.at(1).command.checkpoint_dir, "/100%j/saves-1/5");
}

TEST(ATerminal, IsReadByItsOwnerAloneUnlessTheyAskForALog) {
  Office office;
  const std::string bo = office.token_for("bo");
  Json shell{{"gpus", 1}, {"command", Json::array({"sh"})}, {"input", "terminal"}};
  office.ask_with(bo, "POST", "/jobs", shell);
  shell["log_terminal"] = true;
  office.ask_with(bo, "POST", "/jobs", shell);
  EXPECT_EQ(office.ask_with(bo, "GET", "/jobs/1/logs").status, 200);
  EXPECT_EQ(office.ask("GET", "/jobs/1/logs").status, 403);
  EXPECT_EQ(office.ask("GET", "/jobs/2/logs").status, 200);
}

TEST(AReservation, ThatLeavesGuaranteesUncoveredNamesThemAndNeedsForce) {
  Office office;
  office.backend.more.nodes.push_back({.name = "gpu-2", .capacity = {8_gpus, plenty, plenty}});
  office.restart("version: 1\nteams: {a: {guarantee: 8}, lab: {teams: {b: {guarantee: 4}, c: {}}}}");
  const auto reserve = [&](const std::string& team, Json body) {
    body.update({{"name", "launch"}, {"team", team}, {"gpus", 8}});
    return office.ask("POST", "/reservations", body);
  };
  EXPECT_THAT(reserve("lab/c", Json::object()).error(),
              AllOf(HasSubstr("4 too few for the guarantees of a (8), lab/b (4)"),
                    HasSubstr("takes whole nodes, so lower those guarantees, or give --force")));
  EXPECT_THAT(office.ask("POST", "/reservations", {{"name", "all"}, {"team", "lab/c"}, {"gpus", 16}}).error(),
              HasSubstr("reserve fewer of them"));
  EXPECT_EQ(reserve("lab/c", {{"dry_run", true}}).body["uncovered"].size(), 1);
  EXPECT_EQ(reserve("a", {{"dry_run", true}}).body["uncovered"].size(), 0);
  EXPECT_EQ(reserve("lab/b", {{"dry_run", true}}).body["uncovered"].size(), 0);
  EXPECT_EQ(office.get("/reservations")["reservations"].size(), 0);
  EXPECT_EQ(reserve("lab/c", {{"force", true}}).status, 201);
}

TEST(AReservation, IsJudgedAgainstAGuaranteeThatBeginsLater) {
  Office office{"version: 1\nteams: {a: {guarantee: [{gpus: 4, days: sun}]}, b: {}}"};
  Json launch{{"name", "launch"}, {"team", "b"}, {"gpus", 8}, {"for", "3d"}};
  EXPECT_THAT(office.ask("POST", "/reservations", launch).error(), HasSubstr("at 2027-01-17 00:00 it leaves 0"));
  launch["for"] = "1d";
  EXPECT_EQ(office.ask("POST", "/reservations", launch).status, 201);
}

TEST(TopUps, NeverMakeABudgetNegative) {
  Office office{"version: 1\nteams: {a: {budget: {gpu_hours: 1e9, per: month}}}"};
  const Json huge{{"team", "a"}, {"gpu_hours", 1e9}};
  EXPECT_EQ(office.ask("POST", "/top-ups", huge).status, 200);
  EXPECT_THAT(office.ask("POST", "/top-ups", huge).error(), HasSubstr("limited to 1000000000 GPU-hours in a period"));
  EXPECT_EQ(office.get("/teams")["teams"][0]["budget"]["left"], 2e9);
}

}  // namespace
}  // namespace allot::server
