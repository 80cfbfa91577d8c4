#include "slurm_output/import/conversion.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/jobs_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/real_runs.hpp"
#include "formats/values.hpp"
#include "model/homes.hpp"
#include "model/policy_checks.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Time at(std::string_view clock) { return parse_time(fmt::format("2027-03-01T{}", clock), Zone{}); }

/// Times are written as @09:00.
Source sacct(const std::string& text) { return {"sacct.txt", absl::StrReplaceAll(text, {{"@", "2027-03-01T"}})}; }

const std::string header = "JobID|Account|Partition|State|Submit|Eligible|Start|End|Timelimit|NodeList|AllocTRES\n";

/// The files of a conversion, as a replay reads them.
struct Imported {
  explicit Imported(const Exports& exports, const ConversionOptions& options = {})
      : done{convert(exports, options)},
        jobs{parse_jobs(done.jobs_file, "jobs", {}).jobs},
        runs{parse_real_runs(done.jobs_file, "jobs", {}, jobs)},
        cluster{parse_cluster(done.cluster_file, "cluster", {})},
        policy{fit_to_cluster(parse_policy(done.policy_file, "policy"), cluster, "policy")} {}
  explicit Imported(const std::string& text) : Imported{exports(text)} {}

  static Exports exports(const std::string& text, const std::string& sinfo = "", const std::string& shares = "") {
    Exports all;
    all.sacct.push_back(sacct(text));
    if (!sinfo.empty()) all.sinfo = Source{"sinfo.txt", sinfo};
    if (!shares.empty()) all.shares = Source{"shares.txt", shares};
    return all;
  }

  [[nodiscard]] std::string ids() const {
    std::string text;
    for (const TraceJob& job : jobs) text += job.id + ' ';
    return text;
  }

  [[nodiscard]] std::string nodes() const {
    std::string text;
    for (const Node& node : cluster.nodes) {
      text += fmt::format("{} {} {} {}; ", node.name, node.pool, node.model, node.capacity.gpus.count());
    }
    return text;
  }

  [[nodiscard]] std::string remarks() const {
    std::string text;
    for (const Tally* tally : {&done.remarks.skipped, &done.remarks.adapted}) {
      for (const auto& [what, first, count] : tally->entries()) text += fmt::format("{} {} [{}]\n", count, what, first);
    }
    for (const std::string& note : done.remarks.notes) text += note + '\n';
    return text;
  }

  Conversion done;
  std::vector<TraceJob> jobs;
  std::vector<std::vector<Span>> runs;
  Cluster cluster;
  Policy policy;
};

std::string mistake_in(const Exports& exports, const ConversionOptions& options = {}) {
  try {
    convert(exports, options);
  } catch (const BadInput& mistake) {
    return mistake.what();
  }
  return "none";
}

const std::string one_job = header + "7|nlp|gpu|COMPLETED|@09:00|@09:05|@09:10|@11:10|1-00:00:00|n[1-2]|" +
                            "cpu=16,gres/gpu:a100=8,gres/gpu=8,mem=62.50G,node=2\n";

TEST(SlurmImport, KeepsAllThatAJobAskedForAndWhenItReallyStarted) {
  const Imported got{one_job};
  const TraceJob& job = got.jobs.at(0);
  EXPECT_EQ(job.submit, at("09:05"));
  EXPECT_EQ(job.duration, 2h);
  EXPECT_EQ(job.request.team, "nlp");
  EXPECT_EQ(job.request.resources, (Resources{8_gpus, 16'000, Bytes{64'000} << 20}));
  EXPECT_EQ(job.request.nodes, 2);
  EXPECT_EQ(job.request.time_limit, 24h);
  EXPECT_THAT(job.request.gpu_models, ElementsAre("a100"));
  EXPECT_EQ(job.request.checkpoints, false);
  EXPECT_TRUE(job.request.limit_per_run);
  EXPECT_THAT(got.runs.at(0), ElementsAre(Span{at("09:10"), at("11:10")}));
  EXPECT_EQ(got.nodes(), "n1 gpu a100 4; n2 gpu a100 4; ");
  EXPECT_THAT(parse_jobs(got.done.jobs_file, "jobs", {}).notes, testing::IsEmpty());
}

TEST(SlurmImport, ReadsEveryFormOfOneJobAlike) {
  const std::string json = R"({"jobs": [{"job_id": 7.0, "account": "nlp", "partition": "gpu", "nodes": "n[1-2]",
    "array": {"job_id": 0, "task_id": {"set": false, "infinite": false, "number": 0}}, "state": {"current": ["COMPLETED"]},
    "time": {"submission": 1803891600, "eligible": 1803891900, "start": 1803892200, "end": 1803899400, "elapsed": 7200,
             "limit": {"set": true, "infinite": false, "number": 1440}},
    "tres": {"allocated": [{"type": "cpu", "name": "", "count": 16}, {"type": "mem", "name": "", "count": 64000},
                           {"type": "gres", "name": "gpu", "count": 8}, {"type": "gres", "name": "gpu:a100", "count": 8}]}}]})";
  const std::vector<std::string> forms{
      absl::StrReplaceAll(one_job, {{"\n", "|\r\n"}}),
      absl::StrReplaceAll(one_job, {{"|", ","}, {"n[1-2]", "n[1,2]"}}),
      absl::StrReplaceAll(one_job, {{"|", "\",\""}, {"JobID", "\"JobID"}, {"\n7", "\"\n\"7"}, {"=2\n", "=2\"\n"}}),
      "March\n\n" + absl::StrReplaceAll(one_job, {{"|", ";"}, {"@", "01.03.2027 "}}),
      absl::StrReplaceAll(
          one_job,
          {{"AllocTRES", "AllocTRES|ReqGRES"}, {"gres/gpu:a100=8,gres/gpu=8,", ""}, {"node=2", "node=2|gpu:a100:4"}}),
      json};
  for (const std::string& form : forms)
    EXPECT_EQ(Imported{form}.done.jobs_file, Imported{one_job}.done.jobs_file) << form;
}

TEST(SlurmImport, FindsItsWayPastSeparatorsAndLineBreaksInFreeText) {
  const Imported got{
      "JobID|JobName|Submit|Start|End|AllocTRES|SubmitLine\n"
      "1|a|b|@09:00|@09:00|@10:00|gres/gpu=1|sbatch -J a|b\n"
      "2|c|@09:00|@09:00|@10:00|gres/gpu=2|sbatch --wrap 'one\ntwo | three'\n"};
  EXPECT_EQ(got.ids(), "1 2 ");
  EXPECT_EQ(got.jobs.at(0).request.name, "a|b");
  EXPECT_EQ(got.jobs.at(1).request.resources.gpus, 2_gpus);
}

TEST(SlurmImport, SaysWhatItSkipped) {
  const Imported got{header +
                     "1_0|a|gpu|TIMEOUT|@09:00|@09:00|@09:00|@10:00:20|01:00:00|n1|gres/gpu=1\n"
                     "1_0.batch|a||CANCELLED|@09:00|@09:00|@09:00|@10:00:20||n1|gres/gpu=1\n"
                     "1_[1-9%1]|a|gpu|PENDING|@09:00|@09:00|Unknown|Unknown|01:00:00|None assigned|gres/gpu=1\n"
                     "2|a|gpu|CANCELLED by 1000|@09:00|Unknown|@09:30|@09:30|01:00:00|None assigned|gres/gpu=1\n"
                     "3|a|cpu|COMPLETED|@09:00|@09:00|@09:00|@12:00|01:00:00|c1|cpu=1\n"
                     "4|a|gpu|RUNNING|@09:00|@09:00|@11:00|Unknown|UNLIMITED|n1|gres/gpu=1\n"
                     "5|a|gpu|FAILED|@09:00|@09:00|soon|@12:00|UNLIMITED|n1|gres/gpu=1\n"};
  EXPECT_EQ(got.ids(), "1_0 4 ");
  EXPECT_EQ(got.jobs.at(0).request.time_limit, 1h + 20s);
  EXPECT_EQ(got.jobs.at(1).duration, 1h);
  for (const char* remark :
       {"1 steps", "1 jobs or arrays that had not started", "1 jobs that ended before they started",
        "1 jobs without GPUs", "1 had no end yet", "[sacct.txt:8: start: 'soon' is not a time"}) {
    EXPECT_THAT(got.remarks(), HasSubstr(remark));
  }
}

TEST(SlurmImport, GoesByTheElapsedTimeUnlessTheTimesContradictEachOther) {
  const Imported got{
      "JobID|Submit|Start|End|Elapsed|AllocTRES\n"
      "1|@09:00|@09:00|@12:00|01:00:00|gres/gpu=1\n"
      "2|@09:00|@13:00|@12:00|01:00:00|gres/gpu=1\n"};
  EXPECT_EQ(got.ids(), "1 ");
  EXPECT_EQ(got.jobs.at(0).duration, 1h);
  EXPECT_THAT(got.remarks(), HasSubstr("1 runs whose times are out of order [2]"));
}

TEST(SlurmImport, JoinsPreemptedRunsAndChainsOtherRequeues) {
  const Imported got{header +
                     "1|a|gpu|COMPLETED|@10:00|@10:02|@11:00|@11:30||n2|gres/gpu=1\n"
                     "1|a|gpu|PREEMPTED|@09:00|@09:00|@09:00|@10:00||n1|gres/gpu=1\n"
                     "2|a|gpu|REQUEUED|@09:00|@09:00|@09:00|@10:00||n1|gres/gpu=1\n"
                     "2|a|gpu|COMPLETED|@10:00|@10:02|@11:00|@11:30||n1|gres/gpu=1\n"};
  EXPECT_EQ(got.ids(), "1 2 2#2 ");
  EXPECT_EQ(got.jobs.at(0).duration, 90min);
  EXPECT_THAT(got.runs.at(0), ElementsAre(Span{at("09:00"), at("10:00")}, Span{at("11:00"), at("11:30")}));
  EXPECT_THAT(got.jobs.at(2).request.after, ElementsAre(JobId{2}));
  EXPECT_EQ(got.nodes(), "n1 gpu  2; n2 gpu  1; ");
}

TEST(SlurmImport, GoesOnFromAChangeOfSize) {
  for (const char* start : {"@09:00", "@10:00"}) {
    const Imported got{header + "1|a|gpu|RESIZING|@09:00|@09:00|@09:00|@10:00||n[1-2]|gres/gpu=2\n" +
                       fmt::format("1|a|gpu|COMPLETED|@10:00|@10:00|{}|@12:00||n1|gres/gpu=1\n", start)};
    EXPECT_EQ(got.done.gpu_time, 2_gpus * 1h + 1_gpus * 2h) << start;
  }
}

TEST(SlurmImport, TakesTheLaterOfOverlappingExportsAndCutsAtSince) {
  Exports exports = Imported::exports(header + "1|a|gpu|RUNNING|@08:00|@08:00|@09:00|Unknown||n1|gres/gpu=1\n");
  exports.sacct.push_back(sacct(header + "1|a|gpu|COMPLETED|@08:00|@08:00|@09:00|@12:00||n1|gres/gpu=1\n" +
                                "2|a|gpu|COMPLETED|@08:00|@08:00|@08:00|@09:00||n1|gres/gpu=1\n"));
  const Imported got{exports, {.since = at("10:00")}};
  EXPECT_EQ(got.ids(), "1 ");
  EXPECT_THAT(got.runs.at(0), ElementsAre(Span{at("10:00"), at("12:00")}));
}

TEST(SlurmImport, SettlesTheHourThatComesTwice) {
  const Exports exports = Imported::exports(
      "JobID|Submit|Start|End|AllocTRES\n1|2027-10-31T02:50:00|2027-10-31T02:10:00|2027-10-31T03:10:00|gres/gpu=1\n");
  const Imported got{exports, {.zone = parse_zone("Europe/Berlin")}};
  EXPECT_EQ(got.runs.at(0).at(0).from - got.jobs.at(0).submit, 20min);
  EXPECT_EQ(got.jobs.at(0).duration, 1h);
  EXPECT_EQ(got.policy.zone.name(), "Europe/Berlin");
}

TEST(SlurmImport, ClaimsNoRealStartThatItDoesNotKnow) {
  const Imported got{
      "JobID|User|Submit|Elapsed|NNodes|AllocTRES\n1|ada|@09:00|01:00:00|2|gres/gpu=8\n2|lin|@09:00|10:00|1|gres/"
      "gpu=2\n"};
  EXPECT_THAT(got.runs, testing::IsEmpty());
  EXPECT_EQ(got.jobs.at(1).request.team, "lin");
  EXPECT_EQ(got.nodes(), "node-1 default  4; node-2 default  4; node-3 default  4; ");
}

TEST(SlurmImport, MakesPoolsOfPartitionsAndANodeForEachModel) {
  const std::string jobs = header +
                           "1|a|debug|COMPLETED|@09:00|@09:00|@09:00|@10:00||n1|cpu=64,gres/gpu=2\n"
                           "2|a|main|COMPLETED|@09:00|@09:00|@09:00|@10:00||n[2-3]|gres/gpu=5\n"
                           "3|a|old|COMPLETED|@09:00|@09:00|@09:00|@10:00||m|gres/gpu:t4=1,gres/gpu=1\n"
                           "4|a|old|COMPLETED|@09:00|@09:00|@09:00|@10:00||gone|gres/gpu=2\n";
  const std::string sinfo =
      "NODELIST|PARTITION|GRES|CPUS|MEMORY\nn1|debug|gpu:h100:4(S:0-1)|32|1000\nn[1-4]|main*|gpu:h100:4(S:0-1)|32+|"
      "1000+\n"
      "m|old|gpu:v100:2,gpu:t4:1,shard:8|8|100\nc1|cpu|(null)|8|100\n";
  const Imported got{Imported::exports(jobs, sinfo)};
  EXPECT_EQ(got.nodes(),
            "n1 main h100 4; n2 main h100 4; n3 main h100 4; n4 main h100 4; m:v100 old v100 2; m:t4 old t4 1; gone "
            "old  2; ");
  EXPECT_EQ(got.cluster.nodes.at(0).capacity.memory, Bytes{1000} << 20);
  EXPECT_EQ(got.jobs.at(0).request.resources.cpus, 32'000);
  EXPECT_THAT(got.jobs.at(0).request.pools, ElementsAre("main"));
  EXPECT_EQ(got.jobs.at(1).request.nodes, std::nullopt);
  EXPECT_THAT(got.jobs.at(2).request.gpu_models, ElementsAre("t4"));
  EXPECT_THAT(got.remarks(), testing::AllOf(HasSubstr("No job ran on n4."), HasSubstr("Jobs had GPUs on gone,")));

  EXPECT_EQ(Imported{Imported::exports(jobs, absl::StrReplaceAll(sinfo, {{"|", "   "}}))}.nodes(), got.nodes());
  const Imported part{Imported::exports(jobs, sinfo), {.partitions = {"debug"}}};
  EXPECT_EQ(part.ids() + part.nodes(), "1 n1 debug h100 4; ");
}

TEST(SlurmImport, MakesTeamsOfTheAccountsFromSacctmgrOrSshare) {
  const std::string jobs = header +
                           "1|Research|gpu|COMPLETED|@09:00|@09:00|@09:00|2027-03-03T09:30||n1|gres/gpu=1\n"
                           "2|null|gpu|COMPLETED|@09:00|@09:00|@09:00|@10:00||n1|gres/gpu=1\n"
                           "3|it's/a: b|gpu|COMPLETED|@09:00|@09:00|@09:00|@10:00||n1|gres/gpu=1\n";
  const std::string sacctmgr =
      "Account|Par Name|User|Share|GrpTRES\nroot|||1|\nroot||root|1|\nnlp|research||2|cpu=9,gres/gpu=6\n"
      "research|root||4000000|\nresearch||ada|3|\nvision|research||parent|\nvision||ada|1|\nvision||lin|4|\n";
  const std::string sshare =
      "Account|User|RawShares\nroot||\n root|root|1\n research||4000000\n  research|ada|3\n  nlp||2\n  vision||parent\n"
      "   vision|ada|1\n   vision|lin|4\n";
  for (const std::string& shares : {sacctmgr, sshare}) {
    const Imported got{Imported::exports(jobs, "", shares)};
    std::string teams;
    for (const Team* team : got.policy.all_teams())
      teams += fmt::format("{}={} ", team->path, format_thousandths(team->share));
    EXPECT_EQ(teams,
              "research=1000000 research/nlp=2 research/vision=5 research/research=3 it's%2fa: b=0.25 null=0.25 ");
    EXPECT_EQ(got.jobs.at(0).request.team, "research/research");
    EXPECT_EQ(team_of(got.policy, HomeKind::account, "it's/a: b"), got.jobs.at(2).request.team);
    EXPECT_EQ(got.policy.contract, Contract{});
    EXPECT_EQ(got.policy.find("research/nlp")->limit.size(), shares == sacctmgr ? 1 : 0);
  }
}

TEST(SlurmImport, NamesTheCauseOfARefusal) {
  const std::string pending = header + "1|a|gpu|PENDING|@09:00|@09:00|Unknown|Unknown||None assigned|gres/gpu=1\n";
  const std::vector<std::pair<Exports, std::string>> cases{
      {Imported::exports("JobID    JobName\n-----    -------\n1        a\n"), "sacct -aDXP"},
      {Imported::exports("JobID|State\n1|FAILED\n"), "do not tell when jobs ran"},
      {Imported::exports("JobID|Submit|Elapsed\n1.0|@09:00|10:00\n"), "as a step's does"},
      {Imported::exports(header), "it has no job"},
      {Imported::exports(pending), "1 jobs or arrays that had not started"},
      {Imported::exports("JobID|Submit|Start|End\n1|46447.375|46447.375|46447.5\n"),
       "sacct.txt:2: start: '46447.375' is before"},
      {Imported::exports("JobID|Submit|Elapsed\n1|@09:00|0.125\n"), "elapsed: '0.125' is not a time span"},
      {Imported::exports("JobID|Cluster|Submit|Elapsed\n1|x|@09:00|10:00\n2|y|@09:00|10:00\n"), "clusters 'x' and 'y'"},
      {Imported::exports(R"({"jobs": [{"job_id": 1)"), "not valid JSON"},
      {Imported::exports(R"({"jobs": [{"job_id": 1}]})"), "is it from squeue"},
      {Imported::exports(one_job, "PARTITION NODELIST\ngpu n1\n"), "sinfo.txt:1: it has no column GRES"},
      {Imported::exports(one_job, "NODELIST|GRES\nn[1|gpu:1\n"), "sinfo.txt:2: nodelist:"},
      {Imported::exports(""), "sacct.txt: it is empty"},
      {Imported::exports("JobID;Submit;ElapsedRaw\n1;@09:00;7.200\n"), "elapsedraw: '7.200' may have a point"},
      {Imported::exports(one_job, "NODELIST;GRES;MEMORY\nn1;gpu:1;512.000\n"), "memory: '512.000' may have a point"},
      {Imported::exports(one_job, "", "Account;Share\na;2.000\n"), "share: '2.000' may have a point"},
      {Imported::exports(one_job, "", "Account|Share\na|many\n"), "shares.txt:2: share:"},
      {Imported::exports(one_job, "", "Account|ParentName|Share\na|b|1\nb|a|1\n"), "go round in a circle"}};
  for (const auto& [exports, words] : cases) EXPECT_THAT(mistake_in(exports), HasSubstr(words));
  EXPECT_THAT(mistake_in(Imported::exports(one_job), {.partitions = {"gpus"}}), HasSubstr("did you mean 'gpu'?"));
}

}  // namespace
}  // namespace allot::slurm
