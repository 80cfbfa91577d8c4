#include "backends/backend_suite.hpp"

#include <algorithm>
#include <fstream>

#include "backends/cluster_manager.hpp"
#include "backends/eventually.hpp"

namespace allot {

using namespace std::chrono_literals;
using testing::HasSubstr;

void AnyBackend::TearDown() {
  for (const auto& [run, end] : listing()) backend->stop(run);
  const auto has_ended = [](const auto& entry) { return entry.second.has_value(); };
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(listing(), has_ended); }));
  for (const auto& [run, end] : listing()) backend->forget(run);
}

Launch AnyBackend::script(const std::string& text, Gpus gpus) {
  ++runs_;
  return {.run = {.id = RunId{runs_}, .job = JobId{runs_}, .parts = {{backend->cluster().nodes.at(0).name, {gpus}}}},
          .command = {.arguments = {"sh", "-c", text},
                      .directory = folder / "",
                      .environment = {{"PATH", "/usr/bin:/bin"}}},
          .grace = 50s};
}

RunId AnyBackend::start(const Launch& launch) {
  backend->start(launch);
  return launch.run.id;
}

Listing AnyBackend::listing() {
  if (Manager* manager = backend->manager()) manager->refresh();
  return backend->list();
}

RunEnd AnyBackend::end_of(RunId run) {
  std::optional<RunEnd> end;
  EXPECT_TRUE(eventually([&] { return (end = listing()[run]).has_value(); }));
  return end.value_or(RunEnd{});
}

std::string AnyBackend::log_of(RunId run) const { return backend->read_log(JobId{number(run)}, 0, 1 << 24).bytes; }

void AnyBackend::await_log(RunId run, const std::string& text) const {
  EXPECT_TRUE(eventually([&] { return log_of(run).find(text) != std::string::npos; })) << log_of(run);
}

void AnyBackend::reconnect() {
  backend.reset();
  backend = GetParam()(folder / "state");
}

namespace {

constexpr const char* idle = "echo ready; while :; do sleep 0.05; done 2>/dev/null";

TEST_P(AnyBackend, RunsACommandInItsDirectoryAndEnvironment) {
  std::ofstream{folder / "data"} << "here\n";
  Launch launch = script("cat data; echo $SEED >/dev/stderr; exit 7");
  launch.command.environment["SEED"] = "42";
  const RunEnd end = end_of(start(launch));
  EXPECT_EQ(end.exit_code, 7);
  EXPECT_FALSE(end.told_to_stop);
  EXPECT_EQ(log_of(launch.run.id), "here\n42\n");
}

TEST_P(AnyBackend, AProgramThatDoesNotExistFailsAndSaysSo) {
  Launch launch = script("");
  launch.command.arguments = {"no-such-program"};
  EXPECT_EQ(end_of(start(launch)).exit_code, 127);
  EXPECT_THAT(log_of(launch.run.id), HasSubstr("no-such-program"));
}

TEST_P(AnyBackend, ARepeatedStartRunsTheCommandOnce) {
  const Launch launch = script("echo once");
  start(launch);
  end_of(start(launch));
  reconnect();
  end_of(start(launch));
  EXPECT_EQ(log_of(launch.run.id), "once\n");
}

TEST_P(AnyBackend, ARepeatedStopSendsOneSigterm) {
  const RunId run =
      start(script("trap 'echo term' TERM; echo ready; until [ -e go ]; do sleep 0.05; done 2>/dev/null"));
  await_log(run, "ready");
  backend->stop(run);
  await_log(run, "term");
  backend->stop(run);
  std::ofstream{folder / "go"}.close();
  EXPECT_TRUE(end_of(run).told_to_stop);
  EXPECT_EQ(log_of(run), "ready\nterm\n");
}

TEST_P(AnyBackend, SigkillFollowsAfterTheGraceWithNobodyWatching) {
  Launch launch = script(std::string{"trap '' TERM; "} + idle);
  launch.grace = 300ms;
  await_log(start(launch), "ready");
  const auto stopped = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  backend->stop(launch.run.id);
  reconnect();
  const RunEnd end = end_of(launch.run.id);
  EXPECT_EQ(end.exit_code, 137);
  EXPECT_GE(end.time - stopped, launch.grace);
}

TEST_P(AnyBackend, AChildHasTheGraceEvenIfItsWrapperDiesAtOnce) {
  std::ofstream{folder / "train.sh"} << "trap 'sleep 2.5; echo saved; exit' TERM; " << idle;
  const RunId run = start(script("sh train.sh; echo never"));
  await_log(run, "ready");
  backend->stop(run);
  end_of(run);
  EXPECT_EQ(log_of(run), "ready\nsaved\n");
}

TEST_P(AnyBackend, ReportsThatAStoppedRunIsDone) {
  const RunId run = start(script(std::string{"trap 'touch \"$ALLOT_DONE\"; exit 0' TERM; "} + idle));
  await_log(run, "ready");
  backend->stop(run);
  EXPECT_TRUE(end_of(run).done);
}

TEST_P(AnyBackend, AStopThatComesAfterTheExitChangesNothing) {
  const RunId run = start(script("exit 3"));
  end_of(run);
  backend->stop(run);
  EXPECT_FALSE(end_of(run).told_to_stop);
}

TEST_P(AnyBackend, RunsGetGpusOfTheirOwnAcrossARestart) {
  const std::string show = "echo \"[${CUDA_VISIBLE_DEVICES-unset}]\"; ";
  const RunId first = start(script(show + idle, 3_gpus));
  await_log(first, "[0,1,2]");
  reconnect();
  await_log(start(script(show + idle, 1_gpus)), "[3]");
  await_log(start(script(show, 0_gpus)), "[]");
  backend->stop(first);
  end_of(first);
  backend->forget(first);
  EXPECT_FALSE(listing().contains(first));
  await_log(start(script(show, 2_gpus)), "[0,1]");
}

TEST_P(AnyBackend, KeepsAllOfALargeOutputAndReadsItFromAnyOffset) {
  const RunId run = start(script("head -c 1000000 /dev/zero; echo end"));
  end_of(run);
  const LogPiece tail = backend->read_log(JobId{number(run)}, -4, 100);
  EXPECT_EQ(tail.bytes, "end\n");
  EXPECT_EQ(tail.next_offset, 1'000'004);
}

}  // namespace
}  // namespace allot
