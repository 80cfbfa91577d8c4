#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// One node is all b's. A job of a borrows it, and b wants it back after two hours. The last job comes after ten.
class BorrowedNode : public testing::Test {
 protected:
  [[nodiscard]] Invocation run(std::vector<std::string> words) const {
    for (const auto& [name, text] : std::map<std::string, std::string>{
             {"cluster", "nodes: [{name: n, gpus: 8}]"},
             {"policy", "teams: {a: {}, b: {guarantee: 8}}\n" + rules},
             {"jobs", "id,team,submit,gpus,duration,checkpoints,checkpoint_every\nguest,a,0,8,5h," + habit +
                          "\nowner,b,7200,8,1h,true,\nlast,b,36000,1,90h,true,\n"}}) {
      write_file(folder_ / name, text);
      words.insert(words.end(), {"--" + name, folder_ / name});
    }
    return invoke(words);
  }

  [[nodiscard]] nlohmann::json json(std::vector<std::string> words) const {
    words.insert(words.end(), {"--json", "--stop-cost=90s", "--restart-cost=6m"});
    return nlohmann::json::parse(run(words).out);
  }

  std::string rules = "contract: {max_loss: unlimited}\nprices: {default: 1}";
  std::string habit = "false,";

 private:
  ScratchFolder folder_;
};

TEST_F(BorrowedNode, LostWorkIsNeitherDeliveredNorOverhead) {
  const auto replay = json({"simulate"});
  const auto& guest = replay["teams"]["a"];
  EXPECT_EQ(guest["lost_gpu_hours"], 16);
  EXPECT_DOUBLE_EQ(guest["overhead_gpu_hours"], 0.2 + 0.8);
  EXPECT_EQ(guest["held_gpu_hours"], 16 + 1 + 40);
  EXPECT_EQ(guest["delivered_gpu_hours"], 1 + 40);
  EXPECT_DOUBLE_EQ(replay["occupancy"], (41.0 + 8) / 80);
  EXPECT_THAT(run({"simulate", "--runs", "-"}).out, HasSubstr(",owner,7200\n"));
}

TEST_F(BorrowedNode, AJobThatSavesByItselfLosesOnlyWhatCameAfter) {
  rules = "contract: {max_loss: unlimited, reclaim_after: 1m}";
  habit = ",105m";
  EXPECT_EQ(json({"simulate"})["lost_gpu_hours"], 8 * 0.25);
}

TEST_F(BorrowedNode, TheReportAndTheBillShowItAndTheBillStillChargesIt) {
  const auto report = json({"report"});
  EXPECT_EQ(report["total"]["lost"], 16 * 3600);
  EXPECT_DOUBLE_EQ(report["cluster"]["occupancy"], (41.0 + 8) / 80);
  EXPECT_THAT(run({"report", "--csv"}).out, HasSubstr(",lost_gpu_hours,"));
  const auto bill = json({"bill", "--team", "a"});
  EXPECT_EQ(bill["cost"], 57);
  EXPECT_EQ(bill["lost_gpu_hours"], 16);
  EXPECT_EQ(bill["lines"][0]["lost_gpu_hours"], 16);
  EXPECT_EQ(bill["lines"][1]["lost_gpu_hours"], 0);
}

TEST_F(BorrowedNode, AGuaranteeThatWaitsForAProtectedRunIsLate) {
  rules = "";
  for (const auto& figures : {json({"simulate"}), json({"report"})["total"]}) {
    EXPECT_EQ(figures["guaranteed_jobs"], 2);
    EXPECT_EQ(figures["guaranteed_jobs_late"], 1);
  }
}

TEST_F(BorrowedNode, CompareShowsBothExtremesOnlyWhileAJobDoesNotSay) {
  EXPECT_FALSE(json({"simulate", "--compare"}).contains("share-unsaved"));
  habit = ",";
  const auto compared = json({"simulate", "--compare"});
  EXPECT_EQ(compared["share"]["lost_gpu_hours"], 0);
  EXPECT_EQ(compared["share-unsaved"]["lost_gpu_hours"], 16);
  EXPECT_THAT(run({"simulate", "--compare"}).out, ContainsRegex("allot, all save +allot, none saves"));
  EXPECT_FALSE(json({"simulate", "--compare", "--checkpoints", "false"}).contains("share-unsaved"));
}

TEST_F(BorrowedNode, EveryReplayStatesWhatItAssumes) {
  EXPECT_TRUE(json({"simulate"})["assumed"].is_null());
  habit = ",";
  EXPECT_EQ(json({"simulate", "--checkpoints", "no"})["lost_gpu_hours"], 16);
  for (std::vector<std::string> words : std::vector<std::vector<std::string>>{{"simulate"},
                                                                              {"simulate", "--runs=-"},
                                                                              {"simulate", "--why=guest"},
                                                                              {"report"},
                                                                              {"report", "--csv"},
                                                                              {"bill"},
                                                                              {"bill", "--focus"}}) {
    const Invocation saving = run(words);
    EXPECT_THAT(saving.out + saving.err, HasSubstr("(1 here) are taken to save")) << words.back();
    words.emplace_back("--checkpoints=false");
    const Invocation unsaved = run(words);
    EXPECT_THAT(unsaved.out + unsaved.err, HasSubstr("(1 here) are taken never to save")) << words.front();
  }
  EXPECT_THAT(run({"simulate", "--checkpoints", "maybe"}).err, HasSubstr("--checkpoints: 'maybe'"));
}

TEST_F(BorrowedNode, FiguresOfTimeEndAtTheLastArrivalButEveryJobCounts) {
  rules = "prices: {monthly_cost: 744}";
  const auto report = json({"report"});
  EXPECT_EQ(report["until"], 36'000);
  EXPECT_EQ(report["total"]["jobs"], 3);
  EXPECT_EQ(report["total"]["finished"], 3);
  EXPECT_EQ(json({"bill"})["cost"], 10);
  EXPECT_EQ(json({"simulate"})["cost"], 10);
  EXPECT_EQ(json({"bill", "--until", "end"})["cost"], 100);
  EXPECT_EQ(json({"report", "--from", "1970-01-02"})["until"], 360'000);
  for (const char* command : {"simulate", "report", "bill"}) {
    EXPECT_THAT(run({command}).out, HasSubstr("at the last arrival")) << command;
    EXPECT_THAT(run({command, "--until", "end"}).out, Not(HasSubstr("last arrival"))) << command;
  }
}

}  // namespace
}  // namespace allot::cli
