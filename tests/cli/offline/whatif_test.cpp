#include <filesystem>
#include <string>
#include <utility>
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
using testing::HasSubstr;

/// For ten days, a job of `bulk` takes every GPU just before `quick` needs some.
class TenDays : public testing::Test {
 protected:
  TenDays() {
    write_file(folder / "cluster.yaml", "nodes: [{name: n, count: 2, gpus: 8}]");
    write_file(folder / "policy.yaml", "# Ours.\nteams: {bulk: {}, idle: {guarantee: 16}, quick: {}}\n");
    write_jobs(4);
  }

  void write_jobs(int gpus_in_second_half) const {
    std::string rows = "id,team,submit,gpus,duration,min_runtime,real_start\n";
    for (int day = 0; day < 10; ++day) {
      const int start = day * 86'400;
      rows += fmt::format("b{0},bulk,{1},16,8h,8h,{1}\nq{0},quick,{2},{3},2h,,{4}\n", day, start, start + 60,
                          day < 5 ? 4 : gpus_in_second_half, start + (day == 0 ? 60 : 8 * 3600));
    }
    write_file(folder / "jobs.csv", rows);
  }

  [[nodiscard]] Invocation run(std::vector<std::string> words) const {
    words.insert(words.end(), {"--cluster", folder / "cluster.yaml", "--policy", folder / "policy.yaml", "--jobs",
                               folder / "jobs.csv"});
    return invoke(words);
  }

  [[nodiscard]] nlohmann::json json(std::vector<std::string> words) const {
    words.emplace_back("--json");
    return nlohmann::json::parse(run(words).out);
  }

  ScratchFolder folder;
};

TEST_F(TenDays, WhatifShowsWhoGainsAndLosesAndHowTrueTheReplayIs) {
  write_file(folder / "other.yaml", "teams: {bulk: {}, idle: {guarantee: 12}, quick: {guarantee: 4}}");
  const std::string text = run({"whatif", folder / "other.yaml"}).out;
  EXPECT_THAT(text, HasSubstr("  idle: guarantee 16 -> 12\n"));
  EXPECT_THAT(text, ContainsRegex("quick +10 +7h59m +9m[0-9]+s to 9m[0-9]+s .* gains"));
  EXPECT_THAT(text, HasSubstr("bulk: its mean delay goes from 0s to 2h1m"));
  EXPECT_THAT(text, HasSubstr("starts 19 of 20 jobs within"));
  EXPECT_THAT(text, HasSubstr("That is not close"));
  EXPECT_EQ(json({"whatif", folder / "other.yaml", "--from", "86400"})["fidelity"]["is_close"], true);
}

TEST_F(TenDays, WhatifAddsNodesInAChosenPeriod) {
  const auto answer = json({"whatif", "--add-nodes", "1", "--from", "1970-01-03", "--until", "1970-01-06"});
  EXPECT_EQ(answer["before"]["jobs"], 6);
  EXPECT_EQ(answer["teams"]["quick"]["after"]["delay"]["mean"], 0);
  EXPECT_EQ(json({"whatif", "--add-gpus", "3"})["teams"]["quick"]["verdict"], "same");
  EXPECT_THAT(run({"whatif", "--add-gpus", "8", "--from", "2030-01-01"}).out, HasSubstr("No job waited or ran"));
}

TEST_F(TenDays, WhatifRemovesGpus) {
  const auto answer = json({"whatif", "--remove-gpus", "4"});
  EXPECT_EQ(answer["changes"][0], "4 GPUs fewer in pool default, on nodes like n-1");
  EXPECT_EQ(answer["changes"][1],
            "guarantees of 16 GPUs no longer fit into the 12 of pool default, so teams may get less than theirs");
  EXPECT_EQ(answer["teams"]["bulk"]["harm"], "its jobs that are refused or cut short go from 0 to 10");
  EXPECT_EQ(answer["teams"]["quick"]["verdict"], "gains");
}

TEST_F(TenDays, WhatifSaysThatPercentagesShrinkWithTheirPool) {
  write_file(folder / "policy.yaml", "teams: {bulk: {}, idle: {guarantee: 50%}, quick: {guarantee: 4}}");
  const auto changes = json({"whatif", "--remove-gpus", "4"})["changes"];
  ASSERT_EQ(changes.size(), 2);
  EXPECT_EQ(changes[1], "guarantees shrink with pool default: idle 8 -> 6");
}

TEST_F(TenDays, WhatifGrowsTheDemandAndGivesItsCost) {
  write_file(folder / "policy.yaml", "teams: {bulk: {}, quick: {}}\nprices: {default: 2, currency: EUR}");
  const auto answer = json({"whatif", "--grow", "30%", "--add-nodes", "9", "--until", "end"});
  EXPECT_EQ(answer["after"]["jobs"], 26);
  EXPECT_EQ(answer["teams"]["quick"]["before"]["cost"], 10 * 4 * 2 * 2);
  EXPECT_EQ(answer["teams"]["quick"]["after"]["cost"], 13 * 4 * 2 * 2);
  EXPECT_EQ(answer["teams"]["bulk"]["verdict"], "same");
  EXPECT_THAT(run({"whatif", "--grow", "30%", "--until", "end"}).out, ContainsRegex("cost +2720.00 EUR"));
}

TEST_F(TenDays, WhatifDoesNotTakeTheLuckOfOneReplayForAVerdict) {
  // Whoever comes a moment sooner has the cluster for eight hours.
  write_file(folder / "jobs.csv", "id,team,submit,gpus,duration,min_runtime\nb,bulk,0,16,8h,8h\nq,quick,0,16,8h,8h\n");
  write_file(folder / "other.yaml", "teams: {bulk: {}, quick: {guarantee: 16}}\ncontract: {reclaim_after: 8h}");
  EXPECT_EQ(json({"whatif", folder / "other.yaml", "--repeats", "1"})["teams"]["bulk"]["verdict"], "loses");
  const auto answer = json({"whatif", folder / "other.yaml"});
  EXPECT_EQ(answer["teams"]["bulk"]["verdict"], "same");
  EXPECT_EQ(answer["teams"]["bulk"]["before"]["ranges"]["mean_delay"]["low"], 0);
  EXPECT_GT(answer["teams"]["bulk"]["before"]["ranges"]["mean_delay"]["high"], 7 * 3600);
  EXPECT_EQ(answer, json({"whatif", folder / "other.yaml"}));
}

TEST_F(TenDays, MistakesAreNamed) {
  write_file(folder / "greedy.yaml", "teams: {bulk: {guarantee: 24}}");
  for (const auto& [words, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"whatif"}, "nothing to compare"},
           {{"whatif", "--grow", "lots"}, "--grow: "},
           {{"whatif", "--remove-nodes", "3"}, "have only 16 GPUs"},
           {{"whatif", "--remove-gpus", "16"}, "would leave the cluster no GPUs"},
           {{"whatif", "--remove-gpus", "1", "--add-nodes", "1"}, "not both"},
           {{"whatif", folder / "greedy.yaml"}, "greedy.yaml:1: guarantees add up to 24"},
           {{"whatif", "--add-nodes", "1", "--like", "n-3"}, "--like: there is no node 'n-3'"},
           {{"whatif", "--add-nodes", "1", "--from", "1d", "--until", "2d"}, "--from: "},
           {{"review", "--dry-run", "--hold-out", "10d"}, "--hold-out: "},
           {{"review", "--dry-run", "--more-gpus", "8,many"}, "--more-gpus: "},
           {{"review", "--out", folder / "policy.yaml"}, "policy.yaml exists"}}) {
    const Invocation refused = run(words);
    EXPECT_EQ(refused.status, 2) << message;
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
  EXPECT_EQ(run({"whatif", folder / "greedy.yaml", "--add-nodes", "1"}).status, 0);
}

TEST_F(TenDays, ReviewWritesAPolicyThatPassesTheCheck) {
  const std::string file = folder / "new.yaml";
  EXPECT_THAT(run({"review", "--out", file}).out, HasSubstr("No change is proposed"));
  EXPECT_FALSE(std::filesystem::exists(file));

  const std::string text = run({"review", "--out", file, "--margin-time", "3h"}).out;
  EXPECT_THAT(text, HasSubstr("1. idle: guarantee 16 -> 12; quick: guarantee none -> 4"));
  EXPECT_THAT(text, ContainsRegex("\n +64 +20 +0s .* 1 team gains and 0 lose"));
  EXPECT_EQ(read_text(file), "# Ours.\nteams: {bulk: {}, idle: {guarantee: 12}, quick: {guarantee: 4}}\n");
  EXPECT_EQ(invoke({"check", file, "--cluster", folder / "cluster.yaml"}).status, 0);
}

TEST_F(TenDays, WhatIsHeldOutHasNoBearingOnTheProposal) {
  const std::vector<std::string> words{"review",  "--dry-run",  "--margin-time", "3h",
                                       "--until", "1970-01-11", "--hold-out",    "5d"};
  auto alike = json(words);
  write_jobs(12);
  auto unlike = json(words);
  EXPECT_EQ(alike["held_out"]["from"], 5 * 86'400);
  EXPECT_EQ(alike["held_out"]["teams"]["quick"]["verdict"], "gains");
  EXPECT_EQ(unlike["held_out"]["teams"]["quick"]["verdict"], "same");
  alike.erase("held_out");
  unlike.erase("held_out");
  EXPECT_EQ(alike, unlike);
}

}  // namespace
}  // namespace allot::cli
