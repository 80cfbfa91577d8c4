#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

/// As of midnight on 1 March 2027. A day has 192 GPU-hours of each model, and 96 for clinical data.
class InventoryCheck : public testing::Test {
 protected:
  InventoryCheck() {
    write_file(folder / "cluster.yaml", R"(
nodes:
  - {name: h, gpus: 8, model: H100, gpu_memory: 80GiB}
  - {name: a, gpus: 8, model: A100, gpu_memory: 40GiB}
  - {name: vault, gpus: 4, model: A100, gpu_memory: 40GiB, data: [clinical]}
)");
    write_file(folder / "policy.yaml", "teams: {lab: {}, health: {data: [clinical]}}");
  }

  [[nodiscard]] Invocation check(const std::string& text, std::vector<std::string> flags = {}) const {
    write_file(folder / "needs.csv", text);
    flags.insert(flags.begin(), {"inventory", "check", folder / "needs.csv", "--cluster", folder / "cluster.yaml",
                                 "--policy", folder / "policy.yaml", "--at", "2027-03-01"});
    return invoke(flags);
  }

  /// One member of each need, by deadline.
  [[nodiscard]] std::vector<nlohmann::json> of_needs(const char* key, const std::string& text,
                                                     std::vector<std::string> flags = {}) const {
    flags.emplace_back("--json");
    const nlohmann::json inventory = nlohmann::json::parse(check(text, flags).out);
    std::vector<nlohmann::json> values;
    for (const nlohmann::json& need : inventory.at("needs")) values.push_back(need.at(key));
    return values;
  }

  ScratchFolder folder;
};

TEST_F(InventoryCheck, SaysWhyANeedCouldNotBeMetEvenAlone) {
  EXPECT_THAT(
      of_needs("text", R"(project,team,gpu_model,gpu_hours,concurrency,gpu_memory,data,deadline
a,,,1,,,,2027-02-01
b,,B200,1,,,,+1d
c,,A100,1,,80GiB,,+1d
d,,,1,,,Clinical,+1d
e,lab,,1,,,clinical,+1d
f,health,,1,5,,clinical,+1d
g,health,,100,,,clinical,+1d
h,,,100,2,,,+1d)"),
      ElementsAre(
          "its deadline passed at 2027-02-01 00:00", "there is no B200; the GPUs without a data label are A100, H100",
          "no A100 without a data label has 80GiB; the largest has 40GiB",
          "there are no GPUs for Clinical data; the labels are clinical", "team lab is not cleared for clinical data",
          "it wants 5 GPUs at once, and the cluster has 4 to suit it",
          "it has 100 GPU-hours left, but until its deadline all the GPUs that suit it give only 96 GPU-hours",
          "it has 100 GPU-hours left, but until its deadline with a concurrency of 2 it can use only 48 GPU-hours"));
}

TEST_F(InventoryCheck, MovesAFlexibleNeedAsideAndNamesOnlyTheRivalsInAShortage) {
  const std::string needs =
      "project,gpu_model,gpu_hours,data,deadline\nany,,192,,+1d\nold,A100,384,,+2d\nscan,,9,clinical,+2d\n";
  EXPECT_THAT(check(needs).out, HasSubstr("Every need fits."));
  const std::string text = check(needs + "new,H100,200,,+2d").out;
  EXPECT_THAT(text, ContainsRegex("new .* 200 +- +8.0 +crowded-out"));
  EXPECT_THAT(text, HasSubstr("for 768 GPU-hours of the 776 GPU-hours wanted by any, old, new.\n"));
}

/// What can be served in all is the least, over each set of needs, of what the set can reach and the rest want.
TEST_F(InventoryCheck, ServesAsMuchAsAnyDivisionCould) {
  constexpr unsigned count = 6;
  constexpr unsigned day_count = 4;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must see the same cases each time.
  std::mt19937 random{1};
  for (int round = 0; round < 40; ++round) {
    std::string text = "project,gpu_model,gpu_hours,from,deadline\n";
    std::vector<unsigned> reach;  // A bit for each model on each day.
    std::vector<int> wanted;
    for (unsigned need = 0; need < count; ++need) {
      const auto models = static_cast<unsigned>(1 + random() % 3);
      const auto from = static_cast<unsigned>(random() % day_count);
      const auto until = static_cast<unsigned>(from + 1 + random() % (day_count - from));
      wanted.push_back(static_cast<int>(1 + random() % 500));
      reach.push_back(0);
      for (unsigned day = from; day < until; ++day) reach.back() |= models << (2 * day);
      text += fmt::format("p,{},{},2027-03-0{},2027-03-0{}\n", std::array{"H100", "A100", ""}.at(models - 1),
                          wanted.back(), from + 1, until + 1);
    }
    int most_lacking = 0;
    for (unsigned set = 0; set < 1U << count; ++set) {
      unsigned reached = 0;
      int sum = 0;
      for (unsigned need = 0; need < count; ++need) {
        if ((set >> need & 1U) == 0) continue;
        reached |= reach[need];
        sum += wanted[need];
      }
      most_lacking = std::max(most_lacking, sum - 192 * std::popcount(reached));
    }
    double lacking = 0;
    for (const nlohmann::json& hours : of_needs("short_gpu_hours", text)) lacking += hours.get<double>();
    EXPECT_EQ(lacking, most_lacking) << text;
  }
}

TEST_F(InventoryCheck, CountsWhatAReplayUsedUntilThen) {
  write_file(folder / "jobs.csv",
             "id,team,project,submit,gpus,duration,gpu_model\n1,lab,p,2027-02-28T14:00,8,30h,H100\n"
             "2,lab,p,2027-02-28T14:00,2,5h,A100\n");
  const std::string needs = "project,gpu_model,gpu_hours,deadline\np,H100,100,+1d";
  EXPECT_THAT(of_needs("used_gpu_hours", needs), ElementsAre(nlohmann::json{}));
  EXPECT_THAT(of_needs("left_gpu_hours", needs, {"--jobs", folder / "jobs.csv"}), ElementsAre(20));
  EXPECT_THAT(check(needs, {"--jobs", folder / "jobs.csv"}).out, ContainsRegex("stated by no need:\n.*\np +lab +10\n"));
}

TEST_F(InventoryCheck, ReadsASpreadsheetInTheNotationThatItIsTold) {
  const std::string sheet = "Needs for 2027\r\n\r\nProject;GPU hours;Deadline\r\np;1.200;46480\r\n";
  EXPECT_THAT(check(sheet, {"--decimal", "comma"}).err, HasSubstr("needs.csv:4: deadline: '46480' looks like"));
  const std::vector<std::string> flags{"--decimal", "comma", "--dates", "day-numbers"};
  EXPECT_THAT(of_needs("gpu_hours", sheet, flags), ElementsAre(1200));
  EXPECT_THAT(of_needs("deadline", sheet, flags), ElementsAre(1'806'710'400));
}

TEST_F(InventoryCheck, NamesTheLineOfAMistakeAndTheColumnsThatItIgnores) {
  const Invocation mistaken = check("project,team,gpu_hours,deadline\np,lab,1,+1d\nq,helth,1,+1d");
  EXPECT_EQ(mistaken.status, 2);
  EXPECT_THAT(mistaken.err, HasSubstr("needs.csv:3: there is no team 'helth'; did you mean 'health'?"));
  EXPECT_THAT(check("project,gpu_hours,from,deadline\np,1,+2d,+1d").err, HasSubstr(":2: the deadline must be after"));
  EXPECT_THAT(check("project,gpu_hours,deadline,memory\np,1,+1d,80GiB").err, HasSubstr("ignored 'memory'"));
}

}  // namespace
}  // namespace allot::cli
