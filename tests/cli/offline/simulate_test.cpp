#include <filesystem>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Simulate : public testing::Test {
 protected:
  Simulate() {
    write_file(path("cluster.yaml"), "nodes: [{name: n, count: 2, gpus: 8}]");
    write_file(path("policy.yaml"), "teams: {a: {guarantee: 8}, b: {guarantee: 8}}");
    write_file(path("jobs.csv"), "id,team,submit,gpus,duration\nwide,a,0,16,1h\nowner,b,60,8,30m\nhuge,b,0,99,1h\n");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  [[nodiscard]] Invocation simulate(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"simulate", "--cluster", path("cluster.yaml"), "--policy", path("policy.yaml"),
                                 "--jobs", path("jobs.csv")});
    return invoke(flags);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Simulate, WritesTheRunsAndNotesARefusedJob) {
  const Invocation done = simulate({"--runs", path("runs.csv")});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, HasSubstr("job huge is refused: it asks for 99 GPUs"));
  EXPECT_THAT(done.out, ContainsRegex("stops +1\n"));
  EXPECT_EQ(read_text(path("runs.csv")),
            "job,team,start,stop,end,nodes,charged,outcome,for,lost\n"
            "wide,a,0,600,620,n-1:8 n-2:8,620,reclaimed,owner,0\n"
            "owner,b,620,,2420,n-1:8,1800,finished,,0\n"
            "wide,a,2420,,5480,n-1:8 n-2:8,3060,finished,,0\n");
}

TEST_F(Simulate, APlannedPoolStartsAWholeJobBesideManyFractions) {
  write_file(path("cluster.yaml"), "nodes: [{name: n, gpus: 4}]");
  write_file(path("policy.yaml"), "teams: {a: {}}\npools: {default: {planned: true}}");
  write_file(path("jobs.csv"),
             "id,team,submit,gpus,duration\n"
             "q1,a,0,0.25,9h\nq2,a,0,0.25,9h\nq3,a,0,0.25,9h\nq4,a,0,0.25,9h\nwhole,a,60,3,1h\n");
  EXPECT_THAT(simulate({"--runs", "-"}).out, HasSubstr("whole,a,60,,3660,n:3,"));
}

TEST_F(Simulate, AnEncodingForOneFileGarblesNoOther) {
  write_file(path("policy.yaml"), "teams:\n  équipe: {}");
  write_file(path("jobs.csv"), "id,team,submit,gpus,duration\nx,\xE9quipe,0,1,1h\n");
  EXPECT_THAT(simulate({}).err, ContainsRegex("jobs.csv:2: this is not text in UTF-8.*--encoding NAME"));
  EXPECT_THAT(simulate({"--encoding", "windows-1252"}).err,
              ContainsRegex("policy.yaml: this file is UTF-8.*--encoding FILE=windows-1252"));
  EXPECT_THAT(simulate({"--encoding", path("policy.yaml=windows-1252")}).err, HasSubstr("this file is UTF-8"));
  EXPECT_THAT(simulate({"--encoding", path("./jobs.csv=windows-1252"), "--runs", "-"}).out, HasSubstr("x,équipe,0"));
  EXPECT_EQ(simulate({"--encoding", "windows-1252", "--encoding", path("policy.yaml=utf-8")}).status, 0);
  write_file(path("policy.yaml"), "teams:\n  \xE9quipe: {}");
  EXPECT_THAT(simulate({"--encoding", "windows-1252", "--runs", "-"}).out, HasSubstr("x,équipe,0"));
}

TEST_F(Simulate, AWrongEncodingOptionIsRefusedEvenForPlainFiles) {
  EXPECT_THAT(simulate({"--encoding", "klingon"}).err, HasSubstr("--encoding: 'klingon' is not an encoding"));
  EXPECT_THAT(simulate({"--encoding", "jbos.csv=utf-16"}).err, HasSubstr("--encoding: there is no file 'jbos.csv'"));
  EXPECT_THAT(simulate({"--encoding", "utf-16", "--encoding", "latin1"}).err, HasSubstr("--encoding: given twice"));
}

TEST_F(Simulate, ReplacesNoFileThatItWasGiven) {
  const std::string jobs = read_text(path("jobs.csv"));
  EXPECT_THAT(simulate({"--runs", path("./jobs.csv")}).err, HasSubstr("--runs: it would replace the file of --jobs"));
  EXPECT_THAT(simulate({"--html", path("policy.yaml")}).err,
              HasSubstr("--html: it would replace the file of --policy"));
  EXPECT_THAT(simulate({"--runs", path("x"), "--html", path("x")}).err, HasSubstr("replace the file of --runs"));
  EXPECT_EQ(read_text(path("jobs.csv")), jobs);
}

TEST_F(Simulate, OtherCommandsThatReplayNoteARefusedJobToo) {
  write_file(path("policy.yaml"), "teams: {a: {}, b: {}}\nprices: {default: 1}");
  for (const char* command : {"bill", "report"}) {
    const Invocation done = invoke(
        {command, "--cluster", path("cluster.yaml"), "--policy", path("policy.yaml"), "--jobs", path("jobs.csv")});
    EXPECT_THAT(done.err, HasSubstr("job huge is refused")) << command;
  }
}

TEST_F(Simulate, PutsTheStrategiesSideBySide) {
  EXPECT_THAT(simulate({"--compare"}).out, ContainsRegex("jobs refused +2 +2 +1 +1 +1\n"));
  EXPECT_THAT(simulate({"--compare", "--json"}).out, HasSubstr("\"sjf-static\": {"));
}

TEST_F(Simulate, PutsWhatReallyHappenedFirst) {
  write_file(path("jobs.csv"),
             "id,team,submit,gpus,duration,real_start,real_pauses,checkpoints\n"
             "slow,a,0,8,1h,600,1200/4800,true\nlate,b,0,8,1h,7200,,true\n");
  const Invocation done = simulate({"--compare"});
  EXPECT_EQ(done.err, "");
  EXPECT_THAT(done.out, ContainsRegex("what happened +what allot would have done +one queue +private"));
  EXPECT_THAT(done.out, ContainsRegex("time taken +3h +1h .*wait, mean +1h5m +0s .*stops +1 +0 "));
  EXPECT_THAT(done.out, ContainsRegex("\na +1 +8.0 +10m +0s +10m +0s +1h10m +0s\n"));
  EXPECT_THAT(simulate({"--compare", "--json"}).out, HasSubstr("\"real\": {"));
  EXPECT_THAT(simulate({"--compare", "--until", "5400"}).out, ContainsRegex("never started +1 +0 .*occupancy +11.1%"));

  for (const char* cells : {"0,", "60,60", "60,900/800", "60,9000/9900"}) {
    write_file(path("jobs.csv"),
               std::string{"id,team,submit,gpus,duration,real_start,real_pauses\nx,a,60,8,1h,"} + cells);
    EXPECT_THAT(simulate({"--compare"}).err, HasSubstr("jobs.csv:2: real_")) << cells;
  }
}

TEST_F(Simulate, TellsAJobsHistory) {
  EXPECT_THAT(simulate({"--why", "wide"}).out, HasSubstr("Run 1 was reclaimed for job owner: it was borrowing"));
  EXPECT_THAT(simulate({"--why", "owner"}).out, HasSubstr("may keep them until 1970-01-01 00:10 (in 9m)"));
  EXPECT_THAT(simulate({"--why", "huge"}).out, HasSubstr("It was refused"));
}

TEST_F(Simulate, RefusesABadFlagAndWritesNothing) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--strategy", "fifo-statik"}, "did you mean 'fifo-static'?"},
      {{"--stop-cost", "soon"}, "--stop-cost"},
      {{"--compare"}, "does not go with --runs"}};
  for (auto [flags, message] : cases) {
    flags.insert(flags.end(), {"--runs", path("runs.csv")});
    const Invocation done = simulate(flags);
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr(message));
  }
  EXPECT_FALSE(std::filesystem::exists(path("runs.csv")));
  EXPECT_THAT(simulate({"--why", "nobody"}).err, HasSubstr("no job with the id 'nobody'"));
}

TEST_F(Simulate, WritesAPageWhoseDataNoTextCanEnd) {
  write_file(path("policy.yaml"),
             "teams: {a: {guarantee: 8}, b: {guarantee: 8}, '<!--<script>': {teams: {'script>': {}}}}");
  const Invocation done = simulate({"--compare", "--html", "-", "--until", "end"});
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, testing::AllOf(testing::StartsWith("<!doctype html>"), testing::EndsWith("</html>\n")));
  const std::size_t begins = done.out.find('>', done.out.find(R"(id="data")")) + 1;
  const auto data = nlohmann::json::parse(done.out.substr(begins, done.out.find('<', begins) - begins));
  EXPECT_EQ(data["title"], "jobs.csv under policy.yaml");
  EXPECT_EQ(data["series"]["teams"][2]["team"], "<!--<script>");
  EXPECT_EQ(data["report"]["total"]["allocated"], 16 * 620 + 8 * 1800 + 16 * 3060);
  EXPECT_TRUE(data["compare"].contains("fifo"));
  EXPECT_THAT(simulate({"--runs", "-", "--html", "-"}).err, HasSubstr("--html: standard output is taken by --runs"));
}

}  // namespace
}  // namespace allot::cli
