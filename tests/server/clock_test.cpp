#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

/// A job with a time limit of three hours has run on two GPUs for ten minutes, out of a grant of 100 GPU-hours.
class Jump : public testing::TestWithParam<Duration> {
 protected:
  Jump() {
    office.submit({{"gpus", 2}, {"time_limit", "3h"}});
    office.pass(10min);
  }

  double spent() { return office.get("/teams")["teams"][0]["budget"]["spent"]; }
  double charged() { return office.job(1)["runs"][0]["charged"]; }
  double skew() { return office.get("/status")["clock_skew"]; }

  Office office{"teams: {lab: {budget: {gpu_hours: 100, from: 2020-01-01, until: 2040-01-01}}}"};
};

INSTANTIATE_TEST_SUITE_P(Clock, Jump, testing::Values(days{400}, days{-400}, 5s, -5s), [](const auto& jump) {
  return (jump.param > 0s ? "Ahead" : "Back") + to_string(abs(jump.param));
});

TEST_P(Jump, ChargesARunOnlyForTheTimeThatPassed) {
  office.jump = GetParam();
  office.pass(20min);
  EXPECT_EQ(office.state(1), "running");
  EXPECT_EQ(skew(), in_seconds(GetParam()));
  office.exit(1, 0);
  EXPECT_EQ(charged(), 1800);
  EXPECT_EQ(spent(), 1);
}

TEST_P(Jump, WhileTheServerIsDownChargesNoMore) {
  office.now += 20min;
  office.jump = GetParam();
  office.exit_unseen(1, 0);
  office.now += 5min;
  office.restart();
  EXPECT_EQ(charged(), 1800);
  EXPECT_EQ(spent(), 1);
}

TEST_P(Jump, ThatIsTakenBackLeavesNoTrace) {
  office.jump = GetParam();
  office.pass(30min);
  office.jump = {};
  office.pass(50min);
  EXPECT_EQ(office.get("/status")["time"], in_seconds(office.now));
  EXPECT_EQ(spent(), 3);
}

TEST_P(Jump, ThatLastsNeitherHastensNorDelaysATimeLimit) {
  office.jump = GetParam();
  for (int step = 0; step < 16; ++step) office.pass(10min);
  office.pass(10min - 1s);
  EXPECT_EQ(office.state(1), "running");
  EXPECT_EQ(skew(), std::min(in_seconds(GetParam()), 0.0));
  office.pass(1s);
  EXPECT_EQ(office.state(1), "stopping");
  EXPECT_EQ(spent(), 6);
}

TEST(Clock, ThatIsAheadFallsBackIntoStepWhileNothingRuns) {
  Office office;
  office.jump = -1min;
  office.pass(1min);
  EXPECT_EQ(office.get("/status")["clock_skew"], -30);
  office.pass(1min);
  EXPECT_EQ(office.get("/status")["time"], in_seconds(office.now + office.jump));
}

TEST(Clock, AfterARebootIsTheSystemsUnlessThatHasGoneBack) {
  Office office;
  office.boot = "second";
  office.jump = days{2};
  office.restart();
  const double time = in_seconds(office.now + office.jump);
  EXPECT_EQ(office.get("/status")["time"], time);
  office.boot = "third";
  office.jump = days{-9000};
  office.restart();
  EXPECT_EQ(office.get("/status")["time"], time);
}

TEST(Clock, ThatLeapsMakesNoSaveOlder) {
  Office office;
  office.submit({{"gpus", 1}});
  Store& store = office.server().scheduler().store();
  allot::Run run = store.open_runs().at(0);
  run.last_save = {.time = run.start + 1s, .reported = run.start + 2s};
  run.spared_until = run.start + 3s;
  store.put(run);

  ClockReading reading{.system = office.now + days{400}, .uptime = office.now.time_since_epoch(), .boot = office.boot};
  Clock{[&] { return reading; }, store}.catch_up(store);
  const allot::Run moved = store.open_runs().at(0);
  EXPECT_EQ(moved.start, run.start + days{400});
  EXPECT_EQ(moved.last_save, (Save{.time = moved.start + 1s, .reported = moved.start + 2s}));
  EXPECT_EQ(moved.spared_until, moved.start + 3s);
}

}  // namespace
}  // namespace allot::server
