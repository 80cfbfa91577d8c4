#include <sstream>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;

using Samples = std::map<std::string, double>;

constexpr const char* metered_policy = R"(version: 1
teams: {a: {guarantee: 2, budget: {gpu_hours: 100, per: month}}, b: {guarantee: 6}}
)";

/// Also checks that each sample comes once, under the TYPE of its metric.
Samples scrape(ServerHarness& harness) {
  Samples samples;
  std::istringstream lines{harness.offer({"GET", "/metrics", "Bearer secret"})->body};
  for (std::string line, family; std::getline(lines, line);) {
    if (line.starts_with("# TYPE ")) family = line.substr(7, line.rfind(' ') - 7);
    if (line.starts_with('#')) continue;
    EXPECT_THAT(line, testing::StartsWith(family));
    const std::size_t gap = line.rfind(' ');
    EXPECT_TRUE(samples.emplace(line.substr(0, gap), std::stod(line.substr(gap))).second) << line;
  }
  return samples;
}

Samples counters_in(Samples samples) {
  std::erase_if(samples, [](const auto& sample) {
    return sample.first.find("_total") == std::string::npos && !sample.first.starts_with("allot_job_wait");
  });
  return samples;
}

TEST(Metrics, TellOfTeamsNodesAndJobs) {
  ServerHarness harness{metered_policy};
  harness.submit({{"team", "a"}, {"gpus", 5}, {"array", "1-3"}});
  harness.pass(100s);
  harness.exit(1, 1);
  harness.pass(10s);
  EXPECT_THAT(scrape(harness), IsSupersetOf(Samples{{R"(allot_team_held_gpus{team="a",pool="default"})", 5},
                                                    {R"(allot_team_borrowed_gpus{team="a",pool="default"})", 3},
                                                    {R"(allot_team_lent_gpus{team="b",pool="default"})", 3},
                                                    {R"(allot_team_waiting_jobs{team="a",pool="default"})", 1},
                                                    {R"(allot_team_budget_gpu_seconds{team="a"})", 360'000},
                                                    {R"(allot_team_budget_spent_gpu_seconds{team="a"})", 550},
                                                    {R"(allot_allocated_gpu_seconds_total{team="a"})", 550},
                                                    {R"(allot_allocated_gpu_seconds_total{team="b"})", 0},
                                                    {R"(allot_runs_total{team="a",outcome="finished"})", 1},
                                                    {R"(allot_node_free_gpus{node="gpu-1",pool="default"})", 3},
                                                    {R"(allot_node_state{node="gpu-1",state="up"})", 1},
                                                    {R"(allot_jobs{state="running"})", 1},
                                                    {R"(allot_jobs_ended_total{state="failed"})", 1},
                                                    {R"(allot_job_wait_seconds_bucket{le="60"})", 1},
                                                    {R"(allot_job_wait_seconds_bucket{le="300"})", 2},
                                                    {R"(allot_job_wait_seconds_bucket{le="+Inf"})", 2},
                                                    {"allot_job_wait_seconds_sum", 100}}));
}

TEST(Metrics, LeaveOutWhatIsUnknownAndEscapeLabels) {
  ServerHarness harness;
  harness.backend.statuses = {{.node = "gpu-1", .id = "a\"b\\c\nd", .reading = {.activity = 0.5}},
                              {.node = "gpu-1", .id = "mig", .reading = {.memory_used = 80'000'000'001}}};
  const Samples samples = scrape(harness);
  EXPECT_THAT(samples, Contains(Key(testing::StartsWith(R"(allot_gpu_activity_ratio{node="gpu-1",gpu="a\"b\\c\\)"))));
  EXPECT_EQ(samples.at(R"(allot_gpu_memory_used_bytes{node="gpu-1",gpu="mig"})"), 80'000'000'001);
  EXPECT_THAT(samples, Not(Contains(Key(R"(allot_gpu_activity_ratio{node="gpu-1",gpu="mig"})"))));
}

TEST(Metrics, CountersOutlastARestartAndPruning) {
  ServerHarness harness{metered_policy};
  const int job = harness.submit({{"team", "b"}, {"gpus", 2}});
  harness.pass(1h);
  harness.exit(job, 0);
  const Samples before = counters_in(scrape(harness));
  harness.pass(std::chrono::days{500});
  harness.restart();
  ASSERT_EQ(harness.ask("GET", "/jobs/1").status, 404);
  EXPECT_EQ(counters_in(scrape(harness)), before);
}

TEST(Metrics, ACounterDoesNotGoBackWhenARunTurnsOutToHaveEndedEarlier) {
  const std::string allocated = R"(allot_allocated_gpu_seconds_total{team="b"})";
  ServerHarness harness{metered_policy};
  const int job = harness.submit({{"team", "b"}, {"gpus", 1}});
  harness.now += 10s;
  harness.exit_unseen(job, 0);
  harness.now += 5s;
  EXPECT_EQ(scrape(harness).at(allocated), 15);
  harness.restart();
  EXPECT_EQ(harness.get("/usage")["usage"][0]["allocated"], 10);
  EXPECT_EQ(scrape(harness).at(allocated), 15);
  harness.submit({{"team", "b"}, {"gpus", 1}});
  harness.pass(20s);
  EXPECT_EQ(scrape(harness).at(allocated), 30);
}

}  // namespace
}  // namespace allot::server
