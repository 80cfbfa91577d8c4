#include <string>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;

/// It is 08:00 on 15 January 2027, and there are 8 GPUs.
class StatedNeeds : public testing::Test {
 protected:
  Answered import_rows(const std::string& rows, Json flags = Json::object()) {
    flags.update({{"text", "Project;GPU hours;Deadline\n" + rows}, {"file", "needs.csv"}});
    return harness.ask_with(lin, "PUT", "/inventory", flags);
  }

  Json needs() { return harness.get("/inventory").at("needs"); }

  void run_for(Duration duration, const std::string& team, const std::string& project) {
    const int job = harness.submit({{"team", team}, {"gpus", 4}, {"project", project}});
    harness.pass(duration);
    harness.exit(job, 0);
  }

  ServerHarness harness{"teams: {a: {members: [lin]}, b: {members: [vic]}}"};
  std::string lin = harness.token_for("lin");
};

TEST_F(StatedNeeds, CountsWhatItsProjectHasUsedSinceItWasStated) {
  run_for(5h, "a", "p");
  harness.ask_with(lin, "POST", "/inventory", {{"project", "p"}, {"gpu_hours", 100}, {"deadline", "+1d"}});
  run_for(2h, "a", "p");
  run_for(1h, "b", "p");
  harness.restart();
  const Json inventory = harness.get("/inventory");
  const Json& need = inventory.at("needs").at(0);
  EXPECT_EQ(need.at("team"), "a");
  EXPECT_EQ(need.at("used_gpu_hours"), 8);
  EXPECT_EQ(need.at("peak_gpus"), 4);
  EXPECT_EQ(need.at("capacity_gpu_hours"), 21 * 8);
  EXPECT_EQ(need.at("verdict"), "fits");
  EXPECT_EQ(inventory.at("unstated"), Json::array({{{"project", "p"}, {"team", "b"}, {"used_gpu_hours", 4}}}));

  harness.ask("POST", "/nodes/gpu-1/maintenance", {{"from", "+1h"}, {"for", "11h"}});
  EXPECT_EQ(needs().at(0).at("verdict"), "too-late");
  EXPECT_EQ(needs().at(0).at("short_gpu_hours"), 12);
}

TEST_F(StatedNeeds, AFileReplacesOnlyItsOwnProjectsAndKeepsWhatTheyUsedEvenPastTheirDeadlines) {
  import_rows("p;100;2027-01-16\nq;5;2027-03-01");
  run_for(24h, "a", "p");
  EXPECT_EQ(import_rows("p;80;2027-01-16\np;20;2027-02-01").body.at("replaced"), 1);
  const Json all = needs();
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all.at(0).at("text"), "its deadline passed at 2027-01-16 00:00, with 16 GPU-hours not used");
  EXPECT_EQ(all.at(1).at("used_gpu_hours"), 32);
  EXPECT_EQ(all.at(1).at("verdict"), "met");
  EXPECT_EQ(all.at(2).at("project"), "q");
}

TEST_F(StatedNeeds, AnAmbiguousFileNeedsItsNotation) {
  const std::string row = "p;1.200;03/04/2027";
  EXPECT_THAT(import_rows(row).error(), HasSubstr("needs.csv:2: gpu_hours: '1.200' may mean"));
  EXPECT_THAT(import_rows(row, {{"decimal", "comma"}}).error(), HasSubstr("deadline: '03/04/2027' may mean"));
  import_rows(row, {{"decimal", "comma"}, {"dates", "day-first"}});
  EXPECT_EQ(needs().at(0).at("gpu_hours"), 1200);
  EXPECT_EQ(needs().at(0).at("deadline"), 1'806'710'400);
}

TEST_F(StatedNeeds, BytesThatAreNotUtf8NeedTheirEncoding) {
  Json body{{"bytes", "cHJvamVjdCxncHVfaG91cnMsZGVhZGxpbmUKY2Fm6Sw1LCsxZA=="}};  // Its project is "café".
  const auto put = [&] { return harness.ask_with(lin, "PUT", "/inventory", body); };
  EXPECT_THAT(put().error(), HasSubstr("inventory:2: this is not text in UTF-8"));
  body["encoding"] = "klingon";
  EXPECT_THAT(put().error(), HasSubstr("encoding: 'klingon' is not an encoding"));
  body["encoding"] = "windows-1252";
  put();
  EXPECT_EQ(needs().at(0).at("project"), "café");
  EXPECT_THAT(import_rows("p;5;+1d", {{"encoding", "utf-16"}}).error(), HasSubstr("it goes with 'bytes'"));
}

TEST_F(StatedNeeds, OneBadRowKeepsTheWholeFileOut) {
  EXPECT_THAT(import_rows("p;5;+1d\nq;5;2026-01-01").error(), HasSubstr("needs.csv:3: its deadline has passed"));
  EXPECT_THAT(import_rows("p;5;+1d\nq;0;+1d").error(), HasSubstr("needs.csv:3: gpu_hours: a need is for more than 0"));
  EXPECT_THAT(import_rows("").error(), HasSubstr("no row below its header"));
  const Json of_others{{"text", "project,team,gpu_hours,deadline\np,a,5,+1d\nq,b,5,+1d"}};
  EXPECT_THAT(harness.ask_with(lin, "PUT", "/inventory", of_others).error(), HasSubstr(":3: lin is not a member"));
  EXPECT_THAT(needs(), IsEmpty());
}

TEST_F(StatedNeeds, AFileThatWouldOverfillItChangesNothing) {
  std::string rows;
  for (int count = 0; count < 999; ++count) rows += "p;1;+9d\n";
  import_rows(rows + "q;7;+1d");
  EXPECT_THAT(import_rows("q;1;+1d\nq;1;+2d").error(), HasSubstr("holds up to 1000 needs"));
  EXPECT_EQ(needs().at(0).at("gpu_hours"), 7);
}

}  // namespace
}  // namespace allot::server
