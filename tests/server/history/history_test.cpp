#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/demand_file.hpp"
#include "formats/jobs_file.hpp"
#include "formats/real_runs.hpp"
#include "formats/values.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// The answer, as a replay reads it.
struct Exported {
  explicit Exported(ServerHarness& harness, const std::string& query = "") : answer(harness.get("/history" + query)) {
    const std::string text = answer.at("jobs");
    const std::vector<TraceJob> trace = parse_jobs(text, "", Zone{}).jobs;
    std::vector<std::vector<Span>> real = parse_real_runs(text, "", Zone{}, trace);
    real.resize(trace.size());
    for (std::size_t row = 0; row < trace.size(); ++row) {
      jobs[trace[row].id] = trace[row];
      runs[trace[row].id] = real[row];
    }
  }

  [[nodiscard]] std::vector<std::string> notes() const { return answer.at("notes"); }

  Json answer;
  std::map<std::string, TraceJob> jobs;
  std::map<std::string, std::vector<Span>> runs;
};

TEST(HistoryFiles, HaveWhatWasAskedForAndNothingPrivate) {
  ServerHarness harness{"teams: {a: {members: [lin], max_priority: 3}}"};
  harness.submit({{"team", "a"},
                  {"gpus", 2},
                  {"cpus", 1.5},
                  {"memory", "1GB"},
                  {"priority", 9},
                  {"checkpoints", false},
                  {"time_limit", "3h"},
                  {"project", "=1+1"},
                  {"name", "secret"},
                  {"command", {"secret"}},
                  {"directory", "/secret"},
                  {"environment", {{"KEY", "secret"}}}});
  harness.pass(1h);
  harness.exit(1, 0);
  const Exported exported{harness};
  EXPECT_THAT(exported.answer.dump(), Not(HasSubstr("secret")));
  EXPECT_THAT(exported.answer.dump(), HasSubstr(",'=1+1,"));
  EXPECT_EQ(exported.jobs.at("1").duration, 1h);
  const JobRequest expected{.team = "a",
                            .project = "=1+1",
                            .resources = {2_gpus, 1500, 1'000'000'000},
                            .priority = 3,
                            .time_limit = 3h,
                            .resumable = true,
                            .checkpoints = false};
  EXPECT_TRUE(exported.jobs.at("1").request == expected) << exported.answer.at("jobs");
}

TEST(HistoryFiles, GiveEachKindOfEndItsLength) {
  ServerHarness harness;
  const int done = harness.submit({{"gpus", 1}});
  const int failed = harness.submit({{"gpus", 1}});
  const int cancelled = harness.submit({{"gpus", 1}});
  harness.submit({{"gpus", 1}, {"after", {failed}}});
  const int held = harness.submit({{"gpus", 1}, {"on_hold", true}});
  harness.submit({{"gpus", 1}, {"after", {held}}});
  harness.pass(10min);
  harness.exit(failed, 3);
  harness.pass(10min);
  harness.order(cancelled, "cancel");
  harness.pass(1min);
  harness.exit(cancelled, 143);
  harness.pass(159min);
  harness.exit(done, 0);
  harness.submit({{"gpus", 8}});
  harness.submit({{"gpus", 8}, {"time_limit", "2h"}});
  harness.pass(30min);

  const Exported exported{harness};
  std::map<std::string, Duration> lengths;
  for (const auto& [id, job] : exported.jobs) lengths[id] = job.duration;
  EXPECT_EQ(lengths, (decltype(lengths){{"1", 3h}, {"2", 10min}, {"3", 20min}, {"7", 3h}, {"8", 2h}}));
  EXPECT_THAT(exported.runs.at("8"), ElementsAre());
  EXPECT_THAT(exported.notes(), ElementsAre(HasSubstr("1 job cancelled without a run"), HasSubstr("2 jobs failed"),
                                            HasSubstr("2 jobs not yet ended"), HasSubstr("2 jobs on hold")));
}

TEST(HistoryFiles, CountOnlyTheWorkThatARestartedJobKept) {
  ServerHarness harness{"teams: {a: {}, b: {guarantee: 8}}"};
  const Time start = harness.now;
  const int keeps = harness.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", true}});
  const int loses = harness.submit({{"team", "a"}, {"gpus", 4}, {"checkpoints", false}, {"max_loss", "3h"}});
  harness.pass(2h);
  const int owner = harness.submit({{"team", "b"}, {"gpus", 8}});
  harness.pass(1min);
  for (const int id : {keeps, loses}) harness.exit(id, 143);
  harness.pass(59min);
  EXPECT_EQ(Exported{harness}.runs.at("1").back().from, harness.now);
  harness.exit(owner, 0);
  harness.pass(1h);
  for (const int id : {keeps, loses}) harness.exit(id, 0);

  const Exported exported{harness};
  EXPECT_THAT(exported.runs.at("1"), ElementsAre(Span{start, start + 2h}, Span{start + 3h, start + 4h}));
  EXPECT_EQ(exported.jobs.at("2").duration, 1h);
  EXPECT_EQ(exported.runs.at("2").front().from, start);

  const Exported later{harness, "?from=" + format_seconds(start + 90min)};
  EXPECT_EQ(later.jobs.at("1").submit, start + 90min);
  EXPECT_EQ(later.jobs.at("1").duration, 90min);
}

TEST(HistoryFiles, ChainAnArrayThatRunsAFewAtATime) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}, {"array", "0-3%2"}});
  harness.pass(1min);
  const Exported exported{harness};
  EXPECT_THAT(exported.jobs.at("1_1").request.after, ElementsAre());
  EXPECT_THAT(exported.jobs.at("1_3").request.after, ElementsAre(JobId{2}));
}

TEST(HistoryFiles, TakeANewNodeToHaveBeenDownUntilItCame) {
  ServerHarness harness;
  const Time start = harness.now;
  harness.pass(1h);
  harness.backend.more.nodes.push_back({.name = "gpu-2", .capacity = {4_gpus, 8000, plenty}, .model = "A: 100"});
  harness.restart();
  harness.pass(1h);
  harness.ask("POST", "/nodes/gpu-1/drain");
  harness.ask("PUT", "/policy", {{"text", "teams: {lab: {}}"}});
  harness.pass(1h);
  const Exported exported{harness};
  const Cluster cluster = parse_cluster(exported.answer.at("cluster").get<std::string>(), "", Zone{});
  EXPECT_TRUE(cluster.nodes == harness.backend.cluster().nodes);
  EXPECT_THAT(cluster.outages, ElementsAre(Outage{{"gpu-1"}, OutageKind::drain, start + 2h},
                                           Outage{{"gpu-2"}, OutageKind::failure, start, start + 1h}));
  EXPECT_THAT(exported.notes(), Contains(HasSubstr("version 2 throughout")));
}

TEST(HistoryFiles, GiveAServicesDemandAndNotItsReplicas) {
  ServerHarness harness{
      "teams: {a: {guarantee: 4, services: {chat: {gpus: 1, replicas: {max: 4}, command: [serve], user: ada}}}}"};
  const Time start = harness.now;
  harness.ask("POST", "/services/chat/demand", {{"demand", 2.5}});
  harness.pass(1min);
  ASSERT_FALSE(harness.backend.launches.empty());
  const Exported exported{harness};
  EXPECT_TRUE(exported.jobs.empty());
  const auto demand = parse_demand_file(exported.answer.at("demand").get<std::string>(), "", Zone{});
  EXPECT_THAT(demand.at(0).stretches, ElementsAre(DemandStretch{{start, start + 1min}, 2.5}));
  EXPECT_THAT(harness.ask("GET", "/history?from=%2B1h").error(), HasSubstr("would end before it begins"));
}

}  // namespace
}  // namespace allot::server
