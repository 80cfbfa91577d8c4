#include <gmock/gmock.h>

#include "server/server_harness.hpp"
#include "store/activity.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Pruning : public testing::Test {
 protected:
  Pruning() {
    harness.settings.retention.disk_space = [this](const std::filesystem::path&) {
      return os::DiskSpace{.size = 100, .free = room - std::ssize(harness.backend.logs)};
    };
    harness.restart();
  }

  void keep(std::optional<Duration> logs, std::optional<Duration> history, const std::string& policy = "") {
    harness.settings.retention.logs = logs;
    harness.settings.retention.history = history;
    harness.restart(policy);
  }

  /// And all the steps of the sweep that follows.
  void pass(Duration duration) {
    harness.pass(duration);
    for (int steps = 0; harness.server().advance() < 100ms;) ASSERT_LT(++steps, 100);
  }

  int run_for(Duration duration, Json request = {{"gpus", 1}}) {
    const int job = harness.submit(std::move(request));
    harness.backend.logs[JobId{job}] = "output";
    harness.pass(duration);
    harness.exit(job, 0);
    return job;
  }

  std::vector<int> jobs() {
    std::vector<int> ids;
    for (const JobRecord& record : harness.server().scheduler().store().jobs({})) {
      ids.push_back(static_cast<int>(record.job.id));
    }
    return ids;
  }

  store::Database& database() { return harness.server().scheduler().store().database(); }
  std::int64_t rows(const std::string& table) { return database().integer("SELECT count(*) FROM " + table); }

  Bytes room = 5;  ///< On a disk of 100, without the logs, which take 1 each.
  ServerHarness harness;
};

TEST_F(Pruning, TakesLogsFromAFullDiskAfterThirtyDaysAndJobsAfterFourHundredAndSaysSo) {
  run_for(1h);
  pass(days{30} - 1h);
  EXPECT_EQ(harness.backend.logs.size(), 1);
  EXPECT_EQ(rows("events"), 3);
  pass(days{1});
  EXPECT_THAT(harness.backend.logs, IsEmpty());
  EXPECT_EQ(rows("events"), 0);
  EXPECT_THAT(harness.ask("GET", "/jobs/1/logs").error(), HasSubstr("the log of job 1 was pruned"));

  pass(days{369});
  EXPECT_THAT(jobs(), ElementsAre(1));
  pass(days{1});
  for (const char* table : {"jobs", "runs", "commands"}) EXPECT_EQ(rows(table), 0) << table;
  EXPECT_THAT(harness.ask("GET", "/jobs/1").error(), HasSubstr("was pruned"));
  EXPECT_THAT(harness.ask("GET", "/jobs/2").error(), HasSubstr("there is no job 2"));
  std::vector<std::string> audit;
  const Json page = harness.get("/audit");
  for (const Json& entry : page.at("entries")) audit.push_back(entry.at("text"));
  EXPECT_THAT(audit, testing::IsSupersetOf(
                         {"submitted job 1", "pruned the logs of job 1", "pruned old events: 3", "pruned job 1"}));

  harness.restart();
  EXPECT_EQ(harness.submit({{"gpus", 1}}), 2);
  EXPECT_EQ(harness.backend.launches.back().run.id, RunId{2});
  EXPECT_EQ(harness.get("/events")["events"][0]["id"], 4);
}

TEST_F(Pruning, KeepsALogAsLongAsItsJobWhileThereIsRoom) {
  room = 50;
  run_for(1h);
  pass(days{399});
  EXPECT_EQ(harness.backend.logs.size(), 1);
  pass(days{2});
  EXPECT_THAT(harness.backend.logs, IsEmpty());
  EXPECT_THAT(jobs(), IsEmpty());
}

TEST_F(Pruning, TakesOnlyAsManyLogsAsMakeRoomAndTheOldestFirst) {
  room = 12;
  for (int count = 0; count < 5; ++count) run_for(1h);
  pass(days{100});
  EXPECT_THAT(harness.backend.logs, ElementsAre(testing::Key(JobId{4}), testing::Key(JobId{5})));
}

class AClockSetFarAhead : public Pruning {
 protected:
  AClockSetFarAhead() {
    run_for(1h);
    harness.jump = days{3650};
  }

  void expect_only_true_time_to_count() {
    EXPECT_EQ(harness.get("/status")["time"], in_seconds(harness.now + harness.jump));
    pass(days{29});
    harness.restart();
    pass(1h);
    EXPECT_EQ(harness.backend.logs.size(), 1);
    EXPECT_EQ(rows("events"), 3);
    const int later = run_for(days{20});
    pass(days{350});
    EXPECT_THAT(jobs(), ElementsAre(1, later));
    pass(days{2});
    EXPECT_THAT(jobs(), ElementsAre(later));
    pass(days{50});
    EXPECT_THAT(jobs(), IsEmpty());
  }
};

TEST_F(AClockSetFarAhead, ForHoursAgesNothing) {
  for (int hour = 0; hour < 3; ++hour) pass(1h);
  expect_only_true_time_to_count();
}

TEST_F(AClockSetFarAhead, OverARebootAgesNothing) {
  harness.boot = "second";
  harness.restart();
  expect_only_true_time_to_count();
}

TEST_F(AClockSetFarAhead, IsNotForgottenAfterManyReboots) {
  keep({}, days{20});
  for (int boot = 0; boot < 40; ++boot) {
    harness.boot = std::to_string(boot);
    harness.jump += 2h;
    harness.restart();
    pass(1min);
  }
  EXPECT_THAT(jobs(), ElementsAre(1));
}

TEST_F(Pruning, IsNotedByWhateverReadsThatPartOfTheHistory) {
  keep({}, days{20});
  harness.ask("POST", "/inventory", {{"project", "p"}, {"gpu_hours", 5}, {"deadline", "+90d"}});
  run_for(1h);
  pass(days{19});
  const std::vector<std::string> readers{"/report", "/history", "/inventory"};
  for (const std::string& path : readers) EXPECT_THAT(harness.get(path).at("notes"), IsEmpty()) << path;

  pass(days{2});
  keep({}, days{100});
  const Json note =
      "jobs that ended before 2027-01-16 09:00 have been pruned, and are missing here; 'allot usage' has their totals";
  for (const std::string& path : readers) EXPECT_EQ(harness.get(path).at("notes"), Json::array({note})) << path;
  EXPECT_THAT(harness.get("/report?from=2027-01-16T09:00").at("notes"), IsEmpty());
}

TEST_F(Pruning, KeepsTheTotalsOfEachDayInThePolicysZone) {
  keep({}, days{20}, "version: 1\ntimezone: Asia/Tokyo\nteams: {a: {}, b: {}}");
  // It is 17:00 there.
  const int job = harness.submit({{"team", "a"}, {"gpus", 2}});
  store::Activities{database()}.add(RunId{1}, {.measured = 10h, .active = 5h});
  harness.pass(10h);
  harness.exit(job, 0);
  run_for(1h, {{"team", "b"}, {"gpus", 4}, {"tier", "best-effort"}});
  const auto totals = [&] { return harness.get("/usage?by=day,team,user,pool")["usage"]; };
  const auto row = [](const char* day, const char* team, int runs, int allocated, int charged, int measured) {
    return Json{{"period", day},
                {"team", team},
                {"user", "ada"},
                {"pool", "default"},
                {"runs", runs},
                {"allocated", allocated * 3600},
                {"charged", charged * 3600},
                {"lost", 0},
                {"measured", measured * 3600},
                {"active", measured * 1800}};
  };
  const Json expected{row("2027-01-15", "a", 1, 14, 14, 7), row("2027-01-16", "a", 0, 6, 6, 3),
                      row("2027-01-16", "b", 1, 4, 0, 0)};
  EXPECT_EQ(totals(), expected);
  pass(days{21});
  EXPECT_EQ(rows("runs") + rows("run_activity"), 0);
  EXPECT_EQ(totals(), expected);

  EXPECT_EQ(harness.get("/usage?by=month")["usage"][0]["allocated"], 24 * 3600);
  EXPECT_EQ(harness.get("/usage?until=2027-01-16")["usage"][0]["allocated"], 14 * 3600);
  EXPECT_EQ(harness.get("/usage?from=2027-01-16&team=a")["usage"][0]["allocated"], 6 * 3600);
  EXPECT_THAT(harness.get("/usage?user=lin")["usage"], IsEmpty());
  EXPECT_EQ(harness.get("/usage?limit=1")["next_after"], 1);
  EXPECT_EQ(harness.get("/usage?after=1")["usage"][0]["team"], "b");
  EXPECT_THAT(harness.ask("GET", "/usage?by=teem").error(), HasSubstr("did you mean 'team'?"));
  EXPECT_NE(harness.ask("GET", "/usage?team=c").status, 200);
}

TEST_F(Pruning, SparesTheRunsThatABudgetStillCounts) {
  keep({}, 1h, "version: 1\nteams: {a: {budget: {gpu_hours: 100, per: quarter}}}");
  run_for(3h);
  pass(days{70});
  harness.restart();
  EXPECT_EQ(harness.get("/teams")["teams"][0]["budget"]["spent"], 3);
  pass(days{10});
  EXPECT_THAT(jobs(), IsEmpty());
}

TEST_F(Pruning, SparesAnArrayUntilItsLastJobIsOldAndWhatAJobWaitsFor) {
  keep(days{20}, days{20});
  run_for(1h, {{"gpus", 8}, {"array", "1-2"}});
  const int earlier = run_for(1h, {{"gpus", 0}});
  run_for(1h, {{"gpus", 0}});
  const int later = harness.submit({{"gpus", 0}, {"after", {earlier}}, {"on_hold", true}});
  pass(days{21});
  EXPECT_THAT(jobs(), ElementsAre(1, 2, earlier, later));
  EXPECT_TRUE(harness.backend.logs.contains(JobId{1}));

  harness.exit(2, 0);
  harness.order(later, "cancel");
  pass(1h);
  EXPECT_THAT(jobs(), ElementsAre(1, 2, later));
  pass(days{21});
  EXPECT_THAT(jobs(), IsEmpty());
}

TEST_F(Pruning, GoesInSmallStepsPastWhatMustStay) {
  keep({}, days{20});
  harness.submit({{"gpus", 1}, {"array", "1-3000"}, {"on_hold", true}});
  harness.submit({{"gpus", 1}, {"array", "1-300"}, {"on_hold", true}});
  harness.order(3001, "cancel");
  const int last = harness.submit({{"gpus", 1}, {"after", {3300}}});
  for (int count = 0; count < 5; ++count) {
    harness.order(harness.submit({{"gpus", 1}, {"array", "1-100"}, {"on_hold", true}}), "cancel");
  }
  const int needed = run_for(1s);
  harness.submit({{"gpus", 1}, {"after", {needed}}, {"on_hold", true}});
  harness.pass(days{21});
  EXPECT_GT(rows("jobs"), last + 200);
  pass(0s);
  EXPECT_EQ(rows("jobs"), 3002);
  EXPECT_EQ(harness.state(needed), "finished");
}

TEST_F(Pruning, ForeverKeepsEverything) {
  keep(Retention::forever, Retention::forever);
  run_for(1h);
  pass(days{4000});
  EXPECT_THAT(jobs(), ElementsAre(1));
  EXPECT_EQ(harness.backend.logs.size(), 1);
}

}  // namespace
}  // namespace allot::server
