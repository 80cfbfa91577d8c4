#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Training takes the node, and after half an hour chat wants half of it for half an hour.
class Demand : public testing::Test {
 protected:
  Demand() {
    write_file(path("cluster.yaml"), "nodes: [{name: n, gpus: 8}]");
    write_policy(4);
    write_file(path("jobs.csv"), "id,team,submit,gpus,duration\ntrain,lab,0,8,1h\n");
    write_file(path("demand.csv"), "time,chat\n0,0\n1800,50\n3600,0\n5400,0\n");
  }

  void write_policy(int gpus) const {
    write_file(path("policy.yaml"), "teams:\n  lab: {}\n  web:\n    guarantee: 4\n    services:\n      chat: {gpus: " +
                                        std::to_string(gpus) + ", replicas: {max: 2}, warm_up: 6m, per_replica: 50}\n");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }

  [[nodiscard]] Invocation simulate(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"simulate", "--cluster", path("cluster.yaml"), "--policy", path("policy.yaml"),
                                 "--jobs", path("jobs.csv"), "--demand", path("demand.csv"), "--stop-cost", "0s"});
    return invoke(flags);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Demand, IsServedOnlyByWarmReplicas) {
  EXPECT_THAT(simulate({}).out, ContainsRegex("chat +1 +[0-9]+ +[0-9.]+ +2.0 +1.6 +0.4 +20.00%"));
  const std::string json = simulate({"--json"}).out;
  EXPECT_THAT(json, HasSubstr(R"("unmet_gpu_hours": 0.4,)"));
  EXPECT_THAT(json, HasSubstr("\n  \"jobs\": 1,"));
  EXPECT_THAT(json, HasSubstr("\n  \"stops\": 1,"));
}

TEST_F(Demand, ShowsReplicasInTheRunsAndInAJobsHistory) {
  const std::string runs = simulate({"--runs", "-"}).out;
  EXPECT_THAT(runs, HasSubstr("train,lab,0,1800,1800,n:8,1800,reclaimed,chat#1,0\n"));
  EXPECT_THAT(runs, ContainsRegex("chat#1,web,1800,[0-9,]*n:4,[0-9]*,scaled,"));
  EXPECT_THAT(simulate({"--why", "train"}).out, HasSubstr("reclaimed for job chat#1"));
}

TEST_F(Demand, AndJobsInAnAmbiguousNotationAreSettledByFlags) {
  write_file(path("jobs.csv"), "id;team;submit;gpus;duration\ntrain;lab;01/02/1970;8;60:00\n");
  write_file(path("demand.csv"), "time;chat\n01/02/1970;0\n01/02/1970 0:30;50,000\n01/02/1970 1:00;0\n");
  std::vector<std::string> flags{"--runs", "-"};
  for (const auto& [flag, value] :
       {std::pair{"--dates", "month-first"}, {"--durations", "minutes-seconds"}, {"--decimal", "comma"}}) {
    const Invocation refused = simulate(flags);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(std::string{flag} + ' ' + value));
    flags.insert(flags.end(), {flag, value});
  }
  EXPECT_THAT(simulate(flags).out, HasSubstr("train,lab,86400,88200,88200,n:8,1800,reclaimed,chat#1,0\n"));
  EXPECT_THAT(invoke({"forecast", path("demand.csv"), "--dates", "day-first", "--decimal", "point"}).out,
              ContainsRegex("chat +1970-02-01 01:30 "));
}

TEST_F(Demand, HasItsPeakReservedByABaseline) {
  const std::string out = simulate({"--strategy", "fifo"}).out;
  EXPECT_THAT(out, ContainsRegex("jobs never started +1\n"));
  EXPECT_THAT(out, ContainsRegex("chat +1 +1 +8.0 +2.0 +2.0 +0.0 +0.00%"));
  EXPECT_THAT(simulate({"--compare"}).out, ContainsRegex("unmet demand of chat +0.00% +0.00% +0.00% +20.00%"));
}

TEST_F(Demand, OfAReplicaThatCouldNeverStartIsRefused) {
  EXPECT_THAT(invoke({"check", path("policy.yaml")}).out, HasSubstr("service chat: 0 to 2 replicas of 4 GPUs for web"));
  write_policy(9);
  for (const Invocation& done :
       {simulate({}), invoke({"check", path("policy.yaml"), "--cluster", path("cluster.yaml")})}) {
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("policy.yaml:6: a replica of service chat could never start: it asks for 9 GPUs"));
  }
}

TEST_F(Demand, IsForecastBesideTheNaiveForecast) {
  EXPECT_THAT(invoke({"forecast", path("demand.csv")}).out, ContainsRegex("chat +30m +2 +50 .*\n +naive +50 "));
  EXPECT_THAT(invoke({"forecast", path("demand.csv"), "--ahead", "1d", "--json"}).out,
              HasSubstr(R"("accuracy": null)"));
  EXPECT_THAT(invoke({"forecast", path("demand.csv"), "--quantile", "95"}).err,
              HasSubstr("--quantile: '95' is out of range"));
}

}  // namespace
}  // namespace allot::cli
