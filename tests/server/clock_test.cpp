#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

/// A job with a time limit of three hours has run on two GPUs for ten minutes, out of a grant of 100 GPU-hours.
class Jump : public testing::TestWithParam<Duration> {
 protected:
  Jump() {
    harness.submit({{"gpus", 2}, {"time_limit", "3h"}});
    harness.pass(10min);
  }

  double spent() { return harness.get("/teams")["teams"][0]["budget"]["spent"]; }
  double charged() { return harness.job(1)["runs"][0]["charged"]; }
  double skew() { return harness.get("/status")["clock_skew"]; }

  ServerHarness harness{"teams: {lab: {budget: {gpu_hours: 100, from: 2020-01-01, until: 2040-01-01}}}"};
};

INSTANTIATE_TEST_SUITE_P(Clock, Jump, testing::Values(days{400}, days{-400}, 5s, -5s), [](const auto& jump) {
  return (jump.param > 0s ? "Ahead" : "Back") + to_string(abs(jump.param));
});

TEST_P(Jump, ChargesARunOnlyForTheTimeThatPassed) {
  harness.jump = GetParam();
  harness.pass(20min);
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(skew(), in_seconds(GetParam()));
  harness.exit(1, 0);
  EXPECT_EQ(charged(), 1800);
  EXPECT_EQ(spent(), 1);
}

TEST_P(Jump, WhileTheServerIsDownChargesNoMore) {
  harness.now += 20min;
  harness.jump = GetParam();
  harness.exit_unseen(1, 0);
  harness.now += 5min;
  harness.restart();
  EXPECT_EQ(charged(), 1800);
  EXPECT_EQ(spent(), 1);
}

TEST_P(Jump, ThatIsTakenBackLeavesNoTrace) {
  harness.jump = GetParam();
  harness.pass(30min);
  harness.jump = {};
  harness.pass(50min);
  EXPECT_EQ(harness.get("/status")["time"], in_seconds(harness.now));
  EXPECT_EQ(spent(), 3);
}

TEST_P(Jump, ThatLastsNeitherHastensNorDelaysATimeLimit) {
  harness.jump = GetParam();
  for (int step = 0; step < 16; ++step) harness.pass(10min);
  harness.pass(10min - 1s);
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(skew(), std::min(in_seconds(GetParam()), 0.0));
  harness.pass(1s);
  EXPECT_EQ(harness.state(1), "stopping");
  EXPECT_EQ(spent(), 6);
}

TEST(Clock, ThatIsAheadFallsBackIntoStepWhileNothingRuns) {
  ServerHarness harness;
  harness.jump = -1min;
  harness.pass(1min);
  EXPECT_EQ(harness.get("/status")["clock_skew"], -30);
  harness.pass(1min);
  EXPECT_EQ(harness.get("/status")["time"], in_seconds(harness.now + harness.jump));
}

TEST(Clock, AfterARebootIsTheSystemsUnlessThatHasGoneBack) {
  ServerHarness harness;
  harness.boot = "second";
  harness.jump = days{2};
  harness.restart();
  const double time = in_seconds(harness.now + harness.jump);
  EXPECT_EQ(harness.get("/status")["time"], time);
  harness.boot = "third";
  harness.jump = days{-9000};
  harness.restart();
  EXPECT_EQ(harness.get("/status")["time"], time);
}

TEST(Clock, ThatLeapsMakesNoSaveOlder) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  Store& store = harness.server().scheduler().store();
  allot::Run run = store.open_runs().at(0);
  run.last_save = {.time = run.start + 1s, .reported = run.start + 2s};
  run.spared_until = run.start + 3s;
  store.put(run);

  ClockReading reading{
      .system = harness.now + days{400}, .uptime = harness.now.time_since_epoch(), .boot = harness.boot};
  Clock{[&] { return reading; }, store}.catch_up(store);
  const allot::Run moved = store.open_runs().at(0);
  EXPECT_EQ(moved.start, run.start + days{400});
  EXPECT_EQ(moved.last_save, (Save{.time = moved.start + 1s, .reported = moved.start + 2s}));
  EXPECT_EQ(moved.spared_until, moved.start + 3s);
}

}  // namespace
}  // namespace allot::server
