#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* policy = R"(version: 1
classes: {interactive: {idle_timeout: 60s}}
teams: {lab: {}}
)";

class Readings : public testing::Test {
 protected:
  Readings() {
    for (const char* id : {"GPU-a", "GPU-b"}) gpus.push_back({.node = "gpu-1", .id = id});
  }

  /// A job that has both GPUs, at these levels of activity.
  int start(std::optional<double> first, std::optional<double> second, const char* job_class = "training") {
    const int job = harness.submit({{"team", "lab"}, {"gpus", 2}, {"class", job_class}});
    for (GpuStatus& gpu : gpus) gpu.run = harness.backend.launches.back().run.id;
    gpus[0].reading.activity = first;
    gpus[1].reading.activity = second;
    harness.pass(0s);
    return job;
  }

  void finish(int job, int exit_code = 0) {
    harness.exit(job, exit_code);
    for (GpuStatus& gpu : gpus) gpu.run.reset();
    harness.pass(0s);
  }

  void tick(std::chrono::seconds seconds) {
    for (; seconds > 0s; --seconds) harness.pass(1s);
  }

  Json run_of(int job) { return harness.job(job).at("runs").at(0); }

  std::vector<std::string> events(std::string_view prefix) {
    std::vector<std::string> found;
    for (const Event& event : store::Events{database()}.after(0, 1000)) {
      if (name_of(event.kind).starts_with(prefix)) found.push_back(event.message);
    }
    return found;
  }

  store::Database& database() { return harness.server().scheduler().store().database(); }

  ServerHarness harness{policy};
  std::vector<GpuStatus>& gpus = harness.backend.statuses;
};

TEST_F(Readings, TellSlowSetUpFromWaitingForStorageOrTheNetwork) {
  const int job = start(0.0, 0.0);
  const auto spend = [this](std::chrono::seconds time, double activity, std::optional<Stall> stall, Bytes memory) {
    for (GpuStatus& gpu : gpus) {
      gpu.reading = {activity, memory};
      gpu.stall = stall;
    }
    tick(time);
  };
  spend(10s, 0, Stall::storage, 0);
  spend(5s, 1, {}, 4'000'000);
  spend(3s, 0, Stall::storage, 4'000'000);
  spend(2s, 0, Stall::network, 4'000'000);
  finish(job);
  const Json total = harness.get("/report").at("total");
  const auto figures = {total.at("active"), total.at("idle"), total.at("set_up"), total.at("on_storage"),
                        total.at("on_network")};
  EXPECT_THAT(figures, ElementsAre(10, 30, 20, 6, 4));
  EXPECT_NEAR(total.at("memory_used").get<double>(), 2'000'000, 1000);
}

TEST_F(Readings, AfterARestartDoNotTakeAPauseForSetUp) {
  const int job = start(1.0, 1.0);
  tick(10s);
  harness.restart();
  for (GpuStatus& gpu : gpus) gpu.reading.activity = 0;
  tick(10s);
  finish(job);
  const Json total = harness.get("/report").at("total");
  EXPECT_GT(total.at("idle"), 0);
  EXPECT_EQ(total.at("set_up"), 0);
}

TEST_F(Readings, GiveEachRunItsActiveTimeBesideItsAllocatedTime) {
  const int job = start(1.0, 0.25);
  gpus[1].reading.memory_used = 7000;
  tick(8s);
  gpus[0].reading = {.memory_used = 5000};
  gpus[1].reading.memory_used = 6000;
  tick(4s);
  finish(job);
  const Json run = run_of(job);
  EXPECT_EQ(run.at("allocated"), 24);
  EXPECT_EQ(run.at("measured"), 20);
  EXPECT_EQ(run.at("active"), 11);
  EXPECT_EQ(run.at("peak_gpu_memory"), 7000);
}

TEST_F(Readings, ThatAreMissingLeaveTheTimeUnknown) {
  const int job = start(std::nullopt, std::nullopt);
  tick(10s);
  EXPECT_EQ(run_of(job).at("allocated"), 20);
  EXPECT_EQ(run_of(job).at("active"), nullptr);
  EXPECT_EQ(run_of(job).at("peak_gpu_memory"), nullptr);
}

TEST_F(Readings, CountNeitherAGapNorTheTimeThatTheServerWasDown) {
  const int job = start(1.0, 1.0);
  tick(3s);
  harness.pass(1h);
  tick(3s);
  harness.now += 1h;
  harness.restart();
  tick(4s);
  finish(job);
  EXPECT_EQ(run_of(job).at("active"), 2 * (3 + 3 + 3));
}

TEST_F(Readings, AreNotLostBetweenLooksAMillisecondApart) {
  const int job = start(0.3, 0.0);
  for (int i = 0; i < 1000; ++i) harness.pass(1ms);
  finish(job);
  EXPECT_NEAR(run_of(job).at("active").get<double>(), 0.3, 0.002);
}

TEST_F(Readings, AreWrittenEveryFewSecondsEvenWhenARunKeepsPausing) {
  start(0.0, 0.0, "interactive");
  const std::int64_t before = database().integer("SELECT total_changes()");
  for (int i = 0; i < 60; ++i) {
    gpus[0].reading.activity = i % 2;
    tick(1s);
  }
  EXPECT_EQ(database().integer("SELECT total_changes()") - before, 12);
}

TEST_F(Readings, HaveAnIdleRunWarnedAndThenEnded) {
  const int job = start(0.0, 0.0, "interactive");
  tick(39s);
  EXPECT_THAT(events("job.idle"), IsEmpty());
  tick(1s);
  EXPECT_THAT(events("job.idle"), ElementsAre(HasSubstr("20s")));
  // This builds a new engine.
  ASSERT_EQ(harness
                .ask("POST", "/reservations",
                     {{"name", "later"}, {"team", "lab"}, {"gpus", 8}, {"from", "+30d"}, {"for", "1h"}})
                .status,
            201);
  tick(19s);
  EXPECT_EQ(harness.state(job), "running");
  tick(1s);
  finish(job, 143);
  EXPECT_EQ(harness.state(job), "stopped");
  EXPECT_EQ(run_of(job).at("outcome"), "idle");
}

TEST_F(Readings, SpareARunUnlessAllItsGpusAreKnownToBeIdle) {
  const int job = start(0.0, 0.01, "interactive");
  tick(70s);
  gpus[1].reading.activity.reset();
  tick(70s);
  gpus.pop_back();
  tick(70s);
  EXPECT_EQ(harness.state(job), "running");
  EXPECT_THAT(events("job.idle"), IsEmpty());
}

TEST_F(Readings, BeginTheCountAgainAfterWorkOrAGap) {
  const int job = start(0.0, 0.0, "interactive");
  tick(50s);
  gpus[1].reading.activity = 0.5;
  tick(1s);
  gpus[1].reading.activity = 0.0;
  tick(50s);
  harness.pass(1h);
  tick(59s);
  EXPECT_EQ(harness.state(job), "running");
  tick(1s);
  EXPECT_EQ(harness.state(job), "stopping");
}

TEST_F(Readings, StartAJobWhenAStrangerLeavesItsGpu) {
  gpus[0] = {.node = "gpu-1", .id = "GPU-a", .state = GpuState::foreign, .cause = "in use by process 7"};
  harness.backend.taken.gpus = 1_gpus;
  const int job = harness.submit({{"team", "lab"}, {"gpus", 8}});
  EXPECT_EQ(harness.job(job).at("reason"), "capacity-taken");
  const Json node = harness.get("/nodes").at("nodes").at(0);
  EXPECT_EQ(node.at("free"), 7);
  EXPECT_EQ(node.at("taken"), 1);
  EXPECT_EQ(node.at("devices").at(0).at("state"), "foreign");
  EXPECT_THAT(harness.ask("POST", "/gpus/GPU-a/resume").error(), HasSubstr("has not failed"));

  harness.backend.taken = {};
  tick(1s);
  EXPECT_EQ(harness.state(job), "running");
}

TEST_F(Readings, EndTheRunOnAFailedGpuAndAnnounceEachChangeOnce) {
  const int job = start(1.0, 1.0);
  EXPECT_EQ(harness.get("/nodes").at("nodes").at(0).at("devices").at(1).at("job"), job);
  gpus[1].state = GpuState::failed;
  gpus[1].cause = "Xid 79";
  // Its command crashes before it can be told to stop.
  finish(job, 1);
  EXPECT_EQ(run_of(job).at("outcome"), "node-failed");
  EXPECT_EQ(harness.job(job).at("runs").size(), 2);

  harness.restart();
  tick(2s);
  EXPECT_EQ(harness.ask("POST", "/gpus/GPU-x/resume").status, 404);
  EXPECT_EQ(harness.ask("POST", "/gpus/GPU-b/resume").status, 200);
  EXPECT_THAT(events("gpu."), ElementsAre("GPU GPU-b of gpu-1 is taken out: Xid 79", "GPU GPU-b of gpu-1 is back"));
}

TEST_F(Readings, DoNotLengthenARunThatEndedWhileTheServerWasDown) {
  const int job = start(0.0, 0.0);
  harness.now += 10s;
  harness.exit_unseen(job, 0);
  harness.now += 1h;
  gpus[0].state = GpuState::failed;
  harness.restart();
  EXPECT_EQ(run_of(job).at("allocated"), 20);
  EXPECT_EQ(harness.state(job), "finished");
}

}  // namespace
}  // namespace allot::server
