#include <csignal>

#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using Attached = Site;

constexpr const char* ctrl_c = "\x03";
constexpr const char* ctrl_right_bracket = "\x1d";

TEST_F(Attached, AShellHasATerminalThatFollowsTheWindow) {
  serve();
  JobCommand shell = command({"run", "--gpus", "2", "--", "sh"}, Input::terminal);
  shell.terminal = {30, 100};
  Process user{shell};
  user.type("echo gpus=$CUDA_VISIBLE_DEVICES $(stty size)\n");
  ASSERT_TRUE(user.shows("gpus=0,1 30 100")) << user.output();
  user.resize({40, 120});
  user.type("until [ \"$(stty size)\" = '40 120' ]; do sleep 0.05; done; exit 6\n");
  EXPECT_EQ(user.wait(), 6);
  EXPECT_EQ(show("1")["class"], "interactive");
}

TEST_F(Attached, AJobOutlastsALostConnectionAndARestartAndAttachComesBack) {
  serve();
  Process first{command({"run", "--gpus", "1", "--", "sh"}, Input::terminal)};
  first.type("kept=$((6 * 7)); echo set-$kept\n");
  ASSERT_TRUE(first.shows("set-42"));
  first.signal(SIGHUP);
  first.wait();

  Process second{command({"attach", "1"}, Input::terminal)};
  ASSERT_TRUE(second.shows("set-42"));
  kill_server();
  serve();
  second.type("echo still-$kept\n");
  ASSERT_TRUE(second.shows("still-42")) << second.output();
  second.type(ctrl_right_bracket);
  EXPECT_TRUE(second.shows("allot attach 1"));
  EXPECT_EQ(show("1")["state"], "running");
}

TEST_F(Attached, CtrlCCancelsAJobThatRunsAndOneThatWaits) {
  serve();
  Process running{command({"run", "--gpus", "4", "--", "sh", "-c", "echo ready; exec sleep 300"}, Input::terminal)};
  ASSERT_TRUE(running.shows("ready"));
  Process waiting{command({"run", "--gpus", "4", "--", "true"}, Input::terminal)};
  ASSERT_TRUE(waiting.shows("is waiting"));
  waiting.type(ctrl_c);
  EXPECT_NE(waiting.wait(), 0);
  running.type(ctrl_c);
  EXPECT_NE(running.wait(), 0);
  EXPECT_EQ(json({"jobs", "--state", "cancelled"}).size(), 2);
}

TEST_F(Attached, PipesCarryInputToItsEndAndTheExitStatus) {
  serve();
  Process user{command({"run", "--gpus", "1", "--", "sh", "-c", "tr a-z A-Z; exit 3"})};
  user.type("hello\n");
  user.end_input();
  EXPECT_EQ(user.wait(), 3);
  EXPECT_EQ(user.output(), "HELLO\n");
}

}  // namespace
}  // namespace allot::e2e
