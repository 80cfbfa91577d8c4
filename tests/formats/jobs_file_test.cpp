#include "formats/jobs_file.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/csv.hpp"
#include "formats/runs_file.hpp"
#include "formats/text.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

JobsFile read(std::string bytes) { return parse_jobs(decode_text(std::move(bytes), "jobs.csv"), "jobs.csv", {}); }

std::string jobs_refusal(const std::string& text) {
  return refusal_of([&] { return read(text); });
}

std::string with_after(std::string_view rows) { return fmt::format("id,team,submit,gpus,duration,after\n{}", rows); }

TEST(JobsFile, TextThatWasGuardedForASpreadsheetReadsBackAsItWas) {
  for (const char* project : {"-x", "@z", "'=x", "'quoted'", "plain"}) {
    EXPECT_EQ(read("id,team,submit,gpus,duration,project\n1,a,0,1,1," + csv_text(project)).jobs.at(0).request.project,
              project);
  }
}

TEST(JobsFile, DatesWithoutDashesAreNoted) {
  const std::string first = "id,team,submit,gpus,duration\n1,a,20270301,1,1\n";
  EXPECT_THAT(read(first + "2,a,20270302,1,1").notes, ElementsAre(HasSubstr("write them as 2027-03-01")));
  EXPECT_THAT(read(first + "2,a,20270399,1,1").notes, IsEmpty());
}

TEST(JobsFile, EveryColumnIsRead) {
  const JobsFile file = read(
      "id,team,submit,gpus,duration,idle_after,name,user,project,nodes,class,tier,priority,min_runtime,time_limit,"
      "grace,"
      "deadline,resumable,preemptible,checkpoints,pool,gpu_model,gpu_memory,cpus,memory,data\n"
      "j,lab/x,60,16,2h,1h,sweep,ada,p,2,batch,urgent,-1,15m,1d,30,1970-01-02,false,false,false,b|a,H100|A100,1GiB,2.5,"
      "2GiB,clinical\n");
  const JobRequest request{.name = "sweep",
                           .team = "lab/x",
                           .user = "ada",
                           .project = "p",
                           .resources = {16_gpus, 2500, Bytes{2} << 30},
                           .nodes = 2,
                           .job_class = WorkloadClass::batch,
                           .tier = "urgent",
                           .priority = -1,
                           .min_runtime = 15min,
                           .time_limit = 24h,
                           .grace = 30s,
                           .deadline = Time{24h},
                           .resumable = false,
                           .preemptible = false,
                           .checkpoints = false,
                           .pools = {"b", "a"},
                           .gpu_models = {"H100", "A100"},
                           .gpu_memory = Bytes{1} << 30,
                           .data = "clinical"};
  EXPECT_THAT(file.jobs, ElementsAre(TraceJob{"j", Time{1min}, 2h, 1h, request}));
  EXPECT_THAT(file.notes, IsEmpty());
}

TEST(JobsFile, AnEmptyCellIsTheDefaultAndAnUnknownColumnANote) {
  const JobsFile file = read("id,team,submit,gpus,duration,tier,State\nj,a,0,0,0,,DONE\n");
  EXPECT_EQ(file.jobs.at(0).request, JobRequest{.team = "a"});
  EXPECT_THAT(file.notes, ElementsAre("jobs.csv: ignored the column 'state'"));
}

TEST(JobsFile, TakesEachCountrysNumbersButNeverGuesses) {
  const std::string european = "id;team;submit;gpus;duration\n1,5;a;0;8,0;";
  for (const char* duration : {"3600,5", "3.600,5", "3,600.5", "3\u00A0600,5", "3600.500"}) {
    EXPECT_EQ(read(european + duration).jobs.at(0).duration, 3'600'500ms) << duration;
  }
  EXPECT_EQ(read(european + "0,125").jobs.at(0).id, "1,5");
  EXPECT_THAT(jobs_refusal(european + "12.000"), HasSubstr("jobs.csv:2: duration: '12.000' may mean 12.000 or 12000"));
  EXPECT_THAT(jobs_refusal(with_after("a,t,0,1,\"12,000\"")), HasSubstr("may mean 12000 or 12.000"));
  EXPECT_EQ(read(with_after("a,t,0,1,12.000")).jobs.at(0).duration, 12s);
}

TEST(JobsFile, TakesAFractionWithADecimalCommaAndDoubtsOneThatIsCutInTwo) {
  const std::string header = "id,team,submit,gpus,duration,nodes\n";
  const Gpus quarter = Gpus::of_hundredths(25);
  EXPECT_EQ(read("id;team;submit;gpus;duration\nj;a;0;0,25;60").jobs.at(0).request.resources.gpus, quarter);
  EXPECT_EQ(read(header + "j,a,0,\"0,25\",60,").jobs.at(0).request.resources.gpus, quarter);
  EXPECT_THAT(read(header + "i,a,0,8,60,,\nj,a,0,0,25,60,\nk,a,0,0,5,60,").notes,
              testing::ElementsAre("jobs.csv:3: read gpus as 0 and duration as 25, but this row is longer than the "
                                   "header; if it means 0,25 GPUs, write 0.25"));
  EXPECT_TRUE(read(header + "j,a,0,0,25,").notes.empty());
}

TEST(JobsFile, DoubtsTimesThatLookLikeASpreadsheetsDays) {
  EXPECT_THAT(read(with_after("a,t,46447.375,1,60\nb,t,46448,1,60")).notes, ElementsAre(HasSubstr("day numbers")));
  EXPECT_THAT(read(with_after("a,t,46447.375,1,60\nb,t,0,1,60")).notes, IsEmpty());
}

TEST(JobsFile, AMistakeHasItsLine) {
  const std::string good = "id,team,submit,gpus,duration,note\n\na,t,0,1,60,\"two\nlines\"\n";
  EXPECT_EQ(jobs_refusal(good + "b,t,0,many,60"), "jobs.csv:5: gpus: 'many' is not a number");
  EXPECT_EQ(jobs_refusal(good + "b,t,0,1"), "jobs.csv:5: duration is empty; every job needs one");
  EXPECT_EQ(jobs_refusal(good + "a,t,0,1,60"), "jobs.csv:5: the id 'a' is already on line 3; give each job its own");
  EXPECT_THAT(jobs_refusal(good + "b,t,0,1,60,x,y"),
              HasSubstr("jobs.csv:5: this row has 7 cells, but the header has 6"));
  EXPECT_THAT(jobs_refusal(good + "b,\"t,0,1,60\nc,t,0,1,60\n"),
              HasSubstr("jobs.csv:5: a quote is opened and never closed"));
  EXPECT_THAT(jobs_refusal(good + "b,\"t\"x,0,1,60\n"),
              HasSubstr("jobs.csv:5: a cell goes on after its closing quote"));
}

TEST(JobsFile, NeedsItsHeader) {
  EXPECT_EQ(jobs_refusal("title\nid;team;submit;gpu;duration\n"),
            "jobs.csv:2: the header has no column 'gpus'; it needs id, team, submit, gpus, duration");
  EXPECT_THAT(jobs_refusal(""), HasSubstr("jobs.csv:1: the header has no column 'id' or"));
  EXPECT_THAT(jobs_refusal("id,team,submit,gpus,duration,GPUs\n"), HasSubstr("the column 'gpus' is there twice"));
  EXPECT_THAT(jobs_refusal("PK\x03\x04"), HasSubstr("save the sheet as CSV"));
  EXPECT_THAT(jobs_refusal(std::string{"abc\0def", 7}), HasSubstr("this is not text"));
}

TEST(JobsFile, DependenciesNameOtherRows) {
  const JobsFile file =
      read(with_after("last,t,0,1,1,left|right\nleft,t,0,1,1,first\nright,t,0,1,1,first\nfirst,t,0,1,1,"));
  EXPECT_THAT(file.jobs[0].request.after, ElementsAre(JobId{2}, JobId{3}));
  EXPECT_THAT(file.jobs[2].request.after, ElementsAre(JobId{4}));
  EXPECT_THAT(jobs_refusal(with_after("a,t,0,1,1,z")), HasSubstr("jobs.csv:2: after: no row has the id 'z'"));
}

TEST(JobsFile, ACycleOfDependenciesIsRefused) {
  EXPECT_EQ(jobs_refusal(with_after("a,t,0,1,1,b\nb,t,0,1,1,c\nc,t,0,1,1,b")),
            "jobs.csv:3: after: the jobs wait for each other in a cycle, b -> c -> b; remove one dependency");
  EXPECT_THAT(jobs_refusal(with_after("a,t,0,1,1,a")), HasSubstr("a -> a"));
  std::string ring;
  for (int i = 0; i < 20'000; ++i) ring += fmt::format("{},t,0,1,1,{}\n", i, (i + 1) % 20'000);
  EXPECT_THAT(jobs_refusal(with_after(ring)), HasSubstr("6 -> 7 -> ... -> 0;"));
}

TEST(RunsFile, ChargesUntilARunBecameBestEffort) {
  const std::vector<allot::Run> runs{{.job = JobId{1},
                                      .team = "a",
                                      .parts = {{"h-1", {8_gpus}}, {"h-2", {4_gpus}}},
                                      .start = Time{10s},
                                      .stop = Time{70s},
                                      .end = Time{90500ms},
                                      .outcome = Outcome::reclaimed,
                                      .gave_way = GaveWay{JobId{2}}},
                                     {.job = JobId{2},
                                      .team = "b",
                                      .parts = {{"h-1", {}}},
                                      .start = Time{100s},
                                      .end = Time{200s},
                                      .best_effort_since = Time{130s},
                                      .outcome = Outcome::time_limit}};
  EXPECT_EQ(format_runs(runs, [](JobId id) { return id == JobId{1} ? "first" : R"(a,"b")"; }),
            "job,team,start,stop,end,nodes,charged,outcome,for,lost\n"
            "first,a,10,70,90.5,h-1:8 h-2:4,80.5,reclaimed,\"a,\"\"b\"\"\",0\n"
            "\"a,\"\"b\"\"\",b,100,,200,h-1:0,30,time-limit,,0\n");
}

}  // namespace
}  // namespace allot
