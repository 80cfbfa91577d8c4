#include "formats/resource_values.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/jobs_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/replay_files.hpp"
#include "formats/runs_file.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(AJobsGpus, AreWholeOrExactHundredthsOfOne) {
  for (int hundredths = 1; hundredths < 100; ++hundredths) {
    const Gpus gpus = parse_job_gpus(fmt::format("0.{:02}", hundredths));
    EXPECT_EQ(gpus.hundredths(), hundredths);
    EXPECT_EQ(parse_job_gpus(to_string(gpus)), gpus);
  }
  EXPECT_EQ(parse_job_gpus("2.0"), 2_gpus);
  EXPECT_EQ(parse_job_gpus(".500"), Gpus::of_hundredths(50));
  for (const char* text : {"1.5", "0.125", "0.001", "0.999", "-0.5"}) {
    EXPECT_THAT(refusal_of([&] { return parse_job_gpus(text); }), HasSubstr("from 0.01 to 0.99")) << text;
  }
  EXPECT_THAT(refusal_of([] { return parse_job_gpus("0,5"); }), HasSubstr("use a point for decimals"));
  EXPECT_THAT(refusal_of([] { return parse_job_gpus("-1"); }), HasSubstr("out of range"));
}

TEST(AJobsGpus, MayHaveADecimalCommaInATable) {
  const JobsFile file = parse_jobs("id;team;submit;gpus;duration\nj;a;0;0,25;1h\nk;a;0;2,0;1h\n", "jobs.csv", {});
  EXPECT_EQ(file.jobs.at(0).request.resources.gpus, Gpus::of_hundredths(25));
  EXPECT_EQ(file.jobs.at(1).request.resources.gpus, 2_gpus);
}

TEST(AJobsGpus, AreTheOnlyOnesThatMayBeAFraction) {
  for (const char* policy : {"teams: {a: {guarantee: 0.5}}", "teams: {a: {limit: 0.5}}"}) {
    EXPECT_THAT(refusal_of([&] { return parse_policy(policy, "policy.yaml"); }), HasSubstr("not a whole number"));
  }
  EXPECT_THAT(refusal_of([] { return parse_cluster("nodes: [{name: n, gpus: 0.5}]", "cluster.yaml", {}); }),
              HasSubstr("not a whole number"));
}

TEST(NamedResources, AreCountsOrSizes) {
  const NamedAmounts amounts = parse_named_amounts("scratch=100GiB, rdma = 1,disk=1GB,example.com/fpga=0");
  EXPECT_EQ(amounts, NamedAmounts({{"disk", 1'000'000'000}, {"rdma", 1}, {"scratch", Bytes{100} << 30}}));
  EXPECT_EQ(format_named_amounts(amounts), "disk=1000000000,rdma=1,scratch=100GiB");
}

TEST(NamedResources, AMistakeIsNamed) {
  const auto mistake = [](const char* text) { return refusal_of([&] { return parse_named_amounts(text); }); };
  EXPECT_THAT(mistake("rdma"), HasSubstr("'rdma' is not NAME=AMOUNT"));
  EXPECT_THAT(mistake("rdma=1 scratch=2"), HasSubstr("is not NAME=AMOUNT"));
  EXPECT_THAT(mistake("rdma=1,rdma=2"), HasSubstr("'rdma' is there twice"));
  EXPECT_THAT(mistake("rdma=0.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(mistake("rdma=-1"), HasSubstr("is not an amount"));
  EXPECT_THAT(mistake("GPU=1"), HasSubstr("give gpus, cpus and memory by themselves"));
  EXPECT_THAT(mistake("fast disk=1"), HasSubstr("cannot name a resource"));
}

TEST(AJobsFileThatAllotWrites, KeepsFractionsTopologyAndNamedResources) {
  const JobsFile file = parse_jobs(
      "id,team,submit,gpus,duration,nodes,within,within_for,segment,resources\n"
      "wide,a,0,32,1h,4,block,30m,2,\"rdma=4,scratch=1TiB\"\nsmall,a,0,0.07,1h,,,,,\n",
      "jobs.csv", {});
  const JobRequest& wide = file.jobs.at(0).request;
  EXPECT_EQ(wide.within, "block");
  EXPECT_EQ(wide.within_for, 30min);
  EXPECT_EQ(wide.segment, 2);
  EXPECT_EQ(wide.resources.named, NamedAmounts({{"rdma", 4}, {"scratch", Bytes{1} << 40}}));
  EXPECT_EQ(parse_jobs(format_jobs(file.jobs, std::vector<std::vector<Span>>(2)), "again.csv", {}).jobs, file.jobs);
}

TEST(ARunsFile, NamesTheGpuOfAFraction) {
  const Part quarter{.node = "h-1", .resources = {Gpus::of_hundredths(25)}, .gpu = 3};
  const std::vector<allot::Run> runs{{.parts = {quarter}, .end = Time{1h}}};
  EXPECT_THAT(format_runs(runs, [](JobId) { return "j"; }), HasSubstr(",h-1/3:0.25,"));
}

}  // namespace
}  // namespace allot
