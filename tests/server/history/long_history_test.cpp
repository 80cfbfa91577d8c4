#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "server/server_harness.hpp"
#include "store/links.hpp"
#include "store/sqlite.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

constexpr int old_jobs = 20'000;

/// Counts the instructions of SQLite's machine, in every database that is opened while this exists.
class StepCounter {
 public:
  StepCounter() { SQLITE(auto_extension)(reinterpret_cast<void (*)()>(watch)); }
  StepCounter(const StepCounter&) = delete;
  StepCounter& operator=(const StepCounter&) = delete;
  ~StepCounter() { SQLITE(reset_auto_extension)(); }

  static std::int64_t steps_of(const std::function<void()>& work) {
    const std::int64_t before = steps;
    work();
    return steps - before;
  }

 private:
  static int count(void* /*nothing*/) {
    ++steps;
    return 0;
  }

  static int watch(sqlite3* connection, char** /*error*/, const sqlite3_api_routines* /*routines*/) {
    SQLITE(progress_handler)(connection, 1, count, nullptr);
    return SQLITE_OK;
  }

  static inline std::atomic<std::int64_t> steps = 0;
};

/// Copies of job 1, with all that the server keeps of each.
void add_old_jobs(ServerHarness& harness) {
  harness.server().scheduler().store().database().execute_script(
      "BEGIN; CREATE TEMP TABLE ids AS WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n <= " +
      std::to_string(old_jobs) + R"() SELECT n FROM ids;
      INSERT INTO commands SELECT n, command FROM ids, commands WHERE id = 1;
      INSERT INTO jobs (id, state, team, user, name, ended, command, log_pruned, record)
        SELECT n, state, team, user, name, ended, n, 1, json_set(record, '$.job.id', n) FROM ids, jobs WHERE id = 1;
      INSERT INTO runs (id, job, ended, totalled, run)
        SELECT n, n, ended, 1, json_set(run, '$.id', n, '$.job', n) FROM ids, runs WHERE id = 1;
      INSERT INTO outside_jobs SELECT n, n, 0, 0 FROM ids;
      INSERT INTO audit (time, user, via, action, text) SELECT time, user, via, action, text FROM ids, audit WHERE id = 1;
      INSERT INTO events (time, kind, job, team, user, message, details)
        SELECT time, kind, n, team, user, message, details FROM ids, events WHERE id = 1;
      COMMIT)");
}

/// Job 1 and its copies ended 20 days ago: too long for fair share, and too short for pruning.
std::map<std::string, std::int64_t> steps_by_task(bool has_long_history) {
  const StepCounter counter;
  ServerHarness harness;
  harness.pass(20 * 24h);  // To a month's start: no month may end in the test, since its bill is drawn from its runs.
  harness.restart("{teams: {default: {}}, prices: {default: 2}, review: {every: 7d}}");
  harness.exit(harness.submit({{"gpus", 1}}), 0);
  if (has_long_history) add_old_jobs(harness);
  harness.pass(20 * 24h);
  const int running = harness.submit({{"gpus", 8}});
  const std::string waiting = "/api/v1/jobs/" + std::to_string(harness.submit({{"gpus", 8}}));
  const std::string yesterday = std::to_string((harness.now - 24h).time_since_epoch() / 1s);

  std::map<std::string, std::int64_t> steps;
  steps["restart"] = StepCounter::steps_of([&] { harness.restart(); });
  steps["chores"] = StepCounter::steps_of([&] { harness.pass(2min); });
  const auto get = [&](const std::string& task, const std::string& target) {
    steps[task] = StepCounter::steps_of(
        [&] { EXPECT_EQ(harness.offer({"GET", target, "Bearer secret"}).value().status, http::Status::ok) << target; });
  };
  get("show", waiting);
  get("why", waiting + "/why");
  get("metrics", "/metrics");
  for (const std::string& path : std::vector<std::string>{"jobs?since=" + yesterday,
                                                          "jobs?mine=true&team=default&since=" + yesterday,
                                                          "jobs?state=waiting,running",
                                                          "jobs/1/why",
                                                          "audit?since=" + yesterday,
                                                          "teams",
                                                          "nodes",
                                                          "status",
                                                          "cluster",
                                                          "line",
                                                          "job-rows?limit=1",
                                                          "job-rows?limit=1&state=finished&team=default",
                                                          "job-rows?state=running",
                                                          "job-rows?state=failed",
                                                          "job-rows?user=nobody",
                                                          "jobs?state=failed",
                                                          "jobs?user=nobody",
                                                          "requests",
                                                          "inventory",
                                                          "bills",
                                                          "plans",
                                                          "policy/words",
                                                          "changes",
                                                          "reservations",
                                                          "services"}) {
    get(path, "/api/v1/" + path);
  }
  steps["mistyped team"] = StepCounter::steps_of([&] { EXPECT_NE(harness.ask("GET", "/jobs?team=x").status, 200); });
  steps["end and start"] = StepCounter::steps_of([&] { harness.exit(running, 0); });
  steps["submit"] = StepCounter::steps_of([&] { harness.submit({{"gpus", 1}}); });
  steps["a manager's jobs"] = StepCounter::steps_of(
      [&] { EXPECT_TRUE(store::Links{harness.server().scheduler().store().database()}.all_current().empty()); });
  return steps;
}

TEST(LongHistory, IsNotReadToRestartTendOrAnswer) {
  const std::map<std::string, std::int64_t> without = steps_by_task(false);
  ASSERT_GT(without.at("restart"), 0);
  // A scan takes several steps for each row.
  for (const auto& [task, steps] : steps_by_task(true)) EXPECT_LT(steps - without.at(task), old_jobs / 2) << task;
}

TEST(LongHistory, IsCountedAsItGrowsAndIsPruned) {
  ServerHarness harness{"{teams: {a: {teams: {x: {}}}, ab: {}}}"};
  harness.settings.retention.history = 30 * 24h;
  harness.restart();
  const auto total = [&](const std::string& query) { return harness.get("/job-rows?" + query).at("total").get<int>(); };
  harness.exit(harness.submit({{"team", "a/x"}, {"gpus", 1}, {"name", "old"}}), 1);
  harness.pass(20 * 24h);
  harness.exit(harness.submit({{"team", "a/x"}, {"gpus", 1}, {"name", "new"}}), 0);
  harness.order(harness.submit({{"team", "ab"}, {"gpus", 1}, {"on_hold", true}}), "cancel");
  harness.submit({{"team", "a/x"}, {"gpus", 1}, {"name", "newest"}});

  const std::map<std::string, int> expected{{"limit=1", 4},       {"team=a", 3},          {"team=ab", 1},
                                            {"state=failed", 1},  {"state=cancelled", 1}, {"state=running", 1},
                                            {"state=stopped", 0}, {"search=new", 2},      {"user=nobody", 0}};
  for (const auto& [query, count] : expected) EXPECT_EQ(total(query), count) << query;
  EXPECT_EQ(harness.get("/jobs?state=failed,running&team=a").at("jobs").size(), 2);

  harness.pass(11 * 24h);
  for (int step = 0; step < 10; ++step) harness.pass(1min);
  EXPECT_EQ(total("team=a"), 2);
  EXPECT_EQ(total("state=failed"), 0);
}

}  // namespace
}  // namespace allot::server
