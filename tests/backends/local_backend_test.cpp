#include <csignal>
#include <sstream>

#include <sys/resource.h>

#include "backends/listing_suite.hpp"
#include "backends/local/processes.hpp"
#include "backends/local_run.hpp"

namespace allot {
namespace {

INSTANTIATE_TEST_SUITE_P(Local, AnyBackend, testing::Values(connect_locally), [](const auto&) { return "Machine"; });
INSTANTIATE_TEST_SUITE_P(Local, AnyListing, testing::Values(connect_locally), [](const auto&) { return "Machine"; });

TEST_P(LocalRun, EndsWithAllThatItLeftBehind) {
  const RunId run = start(script("trap '' TERM; sleep 300 & echo $!; setsid sleep 300 & echo $!"));
  EXPECT_EQ(end_of(run).exit_code, 0);
  std::istringstream log{log_of(run)};
  pid_t in_group = 0;
  pid_t outside = 0;
  ASSERT_TRUE(log >> in_group >> outside);
  EXPECT_FALSE(is_alive(in_group));
  EXPECT_FALSE(is_alive(outside));
}

TEST_P(LocalRun, CountsAsStoppedWhenAShutdownEndsItsCommandBeforeItsSupervisorCanAct) {
  const RunId run = start(script("trap 'exit 0' TERM; echo $PPID $$ ready; while :; do sleep 0.05; done"));
  await_log(run, "ready");
  std::istringstream log{log_of(run)};
  pid_t supervisor = 0;
  pid_t command = 0;
  ASSERT_TRUE(log >> supervisor >> command);
  ::kill(supervisor, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return state_of(supervisor) == 'T'; }));
  ::kill(supervisor, SIGTERM);
  ::kill(command, SIGTERM);
  EXPECT_TRUE(eventually([&] { return !is_alive(command); }));
  ::kill(supervisor, SIGCONT);
  EXPECT_TRUE(end_of(run).told_to_stop);
}

TEST_P(LocalRun, InheritsNoDescriptorAndNoIgnoredSignal) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  reconnect();
  const RunId run = start(script("ls /proc/$$/fd; sh -c 'kill -PIPE $$'; echo $?"));
  EXPECT_NE(std::signal(SIGPIPE, before), SIG_ERR);
  end_of(run);
  EXPECT_EQ(log_of(run), "0\n1\n2\n141\n");
}

TEST_P(LocalRun, OutlivesTheLauncherAndAnotherStartsWithoutIt) {
  const RunId earlier = start(script("echo ready; until [ -e go ]; do sleep 0.05; done"));
  await_log(earlier, "ready");
  // The launcher is this process's only child, and leads its own group.
  const std::set<pid_t> children = local::groups_of_children();
  ASSERT_EQ(children.size(), 1);
  ::kill(*children.begin(), SIGKILL);
  ASSERT_TRUE(eventually([&] { return !is_alive(*children.begin()); }));
  EXPECT_EQ(end_of(start(script("touch go"))).exit_code, 0);
  EXPECT_EQ(end_of(earlier).exit_code, 0);
}

TEST_P(LocalRun, MayGetTheSupervisorOfOneThatHasEnded) {
  std::set<pid_t> supervisors;
  int status = 0;
  EXPECT_TRUE(eventually([&] {
    status = 1 - status;
    const RunId run = start(script("echo $PPID ready; exit " + std::to_string(status)));
    EXPECT_EQ(end_of(run).exit_code, status);
    return !supervisors.insert(processes_of(run).at(0)).second;
  }));
}

TEST_P(LocalRun, LeavesNoSupervisorBehindForLong) {
  const RunId run = start(script("echo $PPID ready"));
  const pid_t supervisor = processes_of(run).at(0);
  EXPECT_TRUE(eventually([&] { return !is_alive(supervisor); }));
  EXPECT_EQ(end_of(start(script("true"))).exit_code, 0);
}

TEST_P(LocalRun, DoesNotInheritALimitOfOpenFilesThatTheServerRaised) {
  rlimit at_start{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &at_start), 0);
  const rlimit changed{at_start.rlim_cur < at_start.rlim_max ? at_start.rlim_max : 512, at_start.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &changed), 0);
  reconnect();
  const RunId run = start(script("ulimit -n"));
  ::setrlimit(RLIMIT_NOFILE, &at_start);
  end_of(run);
  EXPECT_EQ(log_of(run), std::to_string(at_start.rlim_cur) + '\n');
}

TEST_P(LocalRun, CanOpenItsInputByNameAfterThatHasEnded) {
  Launch launch = script("cat; cat /dev/stdin; echo ended");
  launch.command.input = Input::pipe;
  const RunId run = start(launch);
  type(run, "hello\n");
  backend->end_input(run);
  end_of(run);
  EXPECT_EQ(log_of(run), "hello\nended\n");
}

TEST_P(LocalRun, ReadsAPipeToItsEnd) {
  Launch launch = script("wc -c");
  launch.command.input = Input::pipe;
  const RunId run = start(launch);
  type(run, std::string(200'000, 'x'));
  backend->end_input(run);
  end_of(run);
  EXPECT_EQ(log_of(run), "200000\n");
}

TEST_P(LocalRun, HasATerminalThatCanBeResized) {
  Launch launch =
      script("trap 'stty size; exit' WINCH; stty size; read name; echo hello $name; while :; do sleep 0.05; done");
  launch.command.input = Input::terminal;
  launch.command.terminal = {30, 100};
  const RunId run = start(launch);
  await_log(run, "30 100");
  type(run, "ada\r");
  await_log(run, "hello ada");
  backend->resize_terminal(run, {40, 120});
  await_log(run, "40 120");
}

TEST_P(LocalRun, AFractionJoinsThePlaceholderOfOneThatAnEarlierServerStarted) {
  const auto start_half = [this] {
    Launch launch = script("echo on $CUDA_VISIBLE_DEVICES; sleep 300", Gpus::of_hundredths(50));
    launch.run.parts.front().gpu = 2;
    return start(launch);
  };
  await_log(start_half(), "on 0\n");
  reconnect();
  await_log(start_half(), "on 0\n");
}

}  // namespace
}  // namespace allot
