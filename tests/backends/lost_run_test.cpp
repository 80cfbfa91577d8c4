#include <csignal>
#include <fstream>

#include <fcntl.h>
#include <fmt/core.h>

#include "backends/local/moment.hpp"
#include "backends/local/run_folder.hpp"
#include "backends/local_run.hpp"
#include "os/clocks.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using local::Moment;

constexpr Time noon{1'800'000'000s};
constexpr RunId left_run{7};
constexpr const char* sign_before_a_reboot = R"({"boot":"earlier","since_boot_ms":5,"time_ms":1000000000000})";

/// Leaves the files of a claimed run, as a supervisor of the first release does.
local::RunFolder leave_run(const ScratchFolder& folder, const std::string& sign = "", const std::string& end = "") {
  local::RunFolder run{folder / "state/runs", left_run};
  create_directories(run.path());
  std::ofstream{run.path() / "assignment.json"}
      << R"({"account":"","arguments":["true"],"devices":["0"],"directory":"/","environment":{},"grace_ms":1000,)"
      << R"("input":"none","memory":0,"millicpus":0,"open_files":0,"log":")" << folder / "state/logs/7.log" << R"("})";
  std::ofstream{run.claim_file()} << fmt::format("{:160}{}", sign, end);
  return run;
}

TEST(Moment, KeepsItsDistanceFromThePresentWhenTheClockIsSet) {
  const Moment end{.by_clock = noon, .boot = "a", .since_boot = 1h};
  EXPECT_EQ(end.seen_from({noon + 10min + 1ms, "a", 1h + 10min}), noon);
  EXPECT_EQ(end.seen_from({noon + 24h + 10min, "a", 1h + 10min}), noon + 24h);
  EXPECT_EQ(end.seen_from({noon - 24h + 10min, "a", 1h + 10min}), noon - 24h);
}

TEST(Moment, OfAnEarlierBootIsNoLaterThanThisOnesStart) {
  const Moment end{.by_clock = noon, .boot = "a", .since_boot = 1h};
  EXPECT_EQ(end.seen_from({noon + 5h, "b", 2h}), noon);
  EXPECT_EQ(end.seen_from({noon + 1h, "b", 2h}), noon - 1h);
}

TEST_P(LocalRun, IsLostWithItsSupervisorAndLeavesNothingOnItsGpus) {
  const RunId run = start(script("setsid sleep 300 & echo $PPID $! ready; wait"));
  const std::vector<pid_t> processes = processes_of(run);
  const Time killed = os::now();
  ::kill(processes.at(0), SIGKILL);
  const RunEnd end = end_of(run);
  EXPECT_EQ(end.exit_code, std::nullopt);
  EXPECT_GE(end.time, killed) << "its worker lived until the server killed it";
  EXPECT_TRUE(eventually([&] { return !is_alive(processes.at(1)); }));
}

TEST_P(LocalRun, ThatIsLostUnseenEndsAtItsLastSignOfLife) {
  const Time before = os::now() - 1s;  // The times of files lag a little.
  const RunId run = start(script("echo $PPID $$ ready; exec sleep 300"));
  const std::vector<pid_t> processes = processes_of(run);
  backend.reset();
  ::kill(processes.at(0), SIGKILL);
  ASSERT_TRUE(eventually([&] { return !is_alive(processes.at(0)) && !is_alive(processes.at(1)); }));
  const Time gone = os::now();
  ASSERT_TRUE(eventually([&] { return os::now() > gone; }));
  reconnect();
  EXPECT_THAT(end_of(run).time, testing::AllOf(testing::Ge(before), testing::Le(gone)));
}

TEST_P(LocalRun, ThatARebootEndedEndsAtItsLastSignOfLife) {
  leave_run(folder, sign_before_a_reboot);
  reconnect();
  EXPECT_EQ(end_of(left_run).time, Time{1'000'000'000s});
  EXPECT_EQ(end_of(left_run).exit_code, std::nullopt);
}

TEST_P(LocalRun, GivesASignOfLifeThatASetClockDoesNotMove) {
  const RunId run = start(script("sleep 300"));
  const local::RunFolder files{folder / "state/runs", run};
  ASSERT_TRUE(eventually([&] { return files.last_sign_of_life().has_value(); }));
  EXPECT_EQ(files.last_sign_of_life()->boot, os::boot_id());
  EXPECT_FALSE(files.claim());
  backend->stop(run);
  end_of(run);
}

TEST_P(LocalRun, KeepsItsEndWhenALossOfPowerTakesItsFolder) {
  const Launch launch = script("echo once; exit 3");
  const RunId run = start(launch);
  end_of(run);
  backend.reset();
  remove_all(local::RunFolder{folder / "state/runs", run}.path());
  reconnect();
  start(launch);
  EXPECT_EQ(end_of(run).exit_code, 3);
  EXPECT_EQ(log_of(run), "once\n");
}

TEST_P(LocalRun, IsLostAndNotStartedAgainWhenALossOfPowerLeavesHalfAnEnd) {
  const Launch launch = script("echo again");
  std::string claim = sign_before_a_reboot;
  claim.resize(160, ' ');
  std::ofstream{folder / fmt::format("state/runs/{}.claim", number(launch.run.id))} << claim << R"({"exit_code":0,"ti)";
  reconnect();
  const RunEnd end = end_of(start(launch));
  EXPECT_EQ(end.exit_code, std::nullopt);
  EXPECT_EQ(end.time, Time{1'000'000'000s});
  EXPECT_EQ(log_of(launch.run.id), "");
}

TEST_P(LocalRun, LeavesNoFileOnceItIsForgotten) {
  std::vector<RunId> runs(4);
  for (RunId& run : runs) run = start(script("true"));
  for (const RunId run : runs) end_of(run);
  for (const RunId run : runs) backend->forget(run);
  reconnect();
  std::vector<std::string> left;
  for (const auto& entry : std::filesystem::directory_iterator{folder / "state/runs"}) {
    left.push_back(entry.path().filename());
  }
  EXPECT_THAT(left, testing::ElementsAre("doorbell"));
}

TEST_P(LocalRun, WhoseFolderACrashLeftHalfRemovedKeepsNoGpu) {
  const local::RunFolder run = leave_run(folder);
  remove(run.claim_file());
  reconnect();
  EXPECT_THAT(backend->list(), testing::IsEmpty());
  EXPECT_FALSE(exists(run.path()));
  EXPECT_EQ(end_of(start(script("true", 4_gpus))).exit_code, 0);
}

TEST_P(LocalRun, ThatCouldNotBeStartedKeepsNoGpu) {
  std::filesystem::create_directories(folder / "state/runs/1/assignment.json/in-the-way");
  EXPECT_THROW(start(script("true", 4_gpus)), std::system_error);
  EXPECT_EQ(end_of(start(script("true", 4_gpus))).exit_code, 0);
}

TEST_P(LocalRun, ThatEndedBeforeTheClockWasSetEndsByTheNewClock) {
  const Time before = os::now();
  leave_run(folder, "",
            fmt::format(R"({{"boot":"{}","since_boot_ms":{},"time_ms":1000,"done":false,"told_to_stop":false}})",
                        os::boot_id(), os::uptime().count()));
  reconnect();
  EXPECT_GE(end_of(left_run).time, before - 1min);
}

TEST_P(LocalRun, OfTheFirstReleaseIsFollowedToItsEnd) {
  const local::RunFolder run = leave_run(folder);
  auto lock = os::Descriptor::open(run.lock(), O_RDWR | O_CREAT);
  ASSERT_TRUE(lock.try_lock());
  reconnect();
  EXPECT_EQ(backend->list().at(left_run), std::nullopt);
  await_log(start(script("echo [$CUDA_VISIBLE_DEVICES]")), "[1]");

  std::ofstream{run.claim_file(), std::ios::app}
      << R"({"boot":"earlier","done":true,"exit_code":3,"since_boot_ms":5,"time_ms":1000000000000,"told_to_stop":true})";
  lock.close();
  const RunEnd end = end_of(left_run);
  EXPECT_EQ(end.time, Time{1'000'000'000s});
  EXPECT_EQ(end.exit_code, 3);
  EXPECT_TRUE(end.done && end.told_to_stop);
}

TEST_P(LocalRun, ThatIsLostBeforeItsFirstSignOfLifeEndsAtItsClaim) {
  const Time claimed{1'000'000'000s};
  last_write_time(leave_run(folder).claim_file(), std::chrono::file_clock::from_sys(claimed));
  reconnect();
  EXPECT_EQ(end_of(left_run).time, claimed);
}

}  // namespace
}  // namespace allot
