#include <gmock/gmock.h>

#include "backends/slurm/settings_review.hpp"

namespace allot::slurm {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The first line for a key counts, so `changes` overrule the rest.
Words objections_to(const std::string& changes, const std::string& partition = "", bool is_federated = false) {
  const Settings settings{changes + R"(
SLURM_VERSION = 24.11.5
SelectType = select/cons_tres
JobRequeue = 1
JobFileAppend = 1
ProctrackType = proctrack/cgroup
TaskPlugin = task/cgroup,task/affinity
ConstrainDevices = yes
SchedulerParameters = batch_sched_delay=0
KillWait = 120 sec
MinJobAge = 300 sec
PreemptType = preempt/none
PreemptMode = OFF
CompleteWait = 0 sec
OverTimeLimit = 0 min
MCSPlugin = mcs/none
JobContainerType = job_container/none
TopologyPlugin = topology/default
RequeueExit = (null)
)"};
  Words said;
  for (const Objection& one : review_settings({settings, "PartitionName=gpu " + partition, is_federated}, Policy{}))
    said.push_back(one.text + "; " + one.fix);
  return said;
}

TEST(SettingsReview, HasNothingAgainstWhatAllotHonours) {
  for (const char* setting : {"", "JobRequeue = Yes", "MinJobAge = 0 sec", "TopologyPlugin = topology/block",
                              "DefMemPerGPU = 60000", "MCSPlugin = mcs/user\nMCSParameters = ondemand,noselect",
                              "SuspendProgram = /bin/off\nSuspendExcParts = cpu,gpu"}) {
    EXPECT_THAT(objections_to(setting, "OverSubscribe=NO OverTimeLimit=NONE PreemptMode=OFF"), IsEmpty()) << setting;
  }
  EXPECT_THAT(objections_to("PreemptType = preempt/partition_prio", "PreemptMode=OFF OverSubscribe=FORCE:1"),
              IsEmpty());
}

TEST(SettingsReview, NamesEachSettingThatItCannot) {
  for (const std::string setting : {"SelectType = select/linear",
                                    "PreemptType = preempt/qos",
                                    "PreemptMode = GANG",
                                    "JobRequeue = 0",
                                    "JobFileAppend = No",
                                    "ProctrackType = proctrack/pgid",
                                    "TaskPlugin = task/affinity",
                                    "ConstrainDevices = no",
                                    "SchedulerParameters = batch_sched_delay=0,sched_interval=-1",
                                    "SlurmctldParameters = enable_expedited_requeue",
                                    "RequeueExit = 0,99",
                                    "RequeueExitHold = 98",
                                    "CompleteWait = 32 sec",
                                    "OverTimeLimit = UNLIMITED",
                                    "BurstBufferType = burst_buffer/lua",
                                    "NodeFeaturesPlugins = node_features/helpers",
                                    "JobContainerType = job_container/tmpfs",
                                    "NamespaceType = namespace/linux",
                                    "CliFilterPlugins = lua",
                                    "SlurmctldHost[1] = backup",
                                    "MinJobAge = 2 sec",
                                    "KillWait = 30 sec",
                                    "MCSPlugin = mcs/account",
                                    "TopologyPlugin = topology/3d_torus",
                                    "SuspendProgram = /bin/off"}) {
    EXPECT_THAT(objections_to(setting), ElementsAre(testing::StartsWith(setting.substr(0, setting.find(' ')))))
        << setting;
  }
  for (const char* setting : {"OverSubscribe=FORCE:4", "OverSubscribe=YES:4", "OverTimeLimit=10"})
    EXPECT_THAT(objections_to("", setting), ElementsAre(HasSubstr(std::string{"partition gpu has "} + setting)));
  EXPECT_THAT(objections_to("PreemptType = preempt/partition_prio", "PreemptMode=REQUEUE"),
              ElementsAre(HasSubstr("set PreemptMode=OFF on its line")));
  EXPECT_THAT(objections_to("", "", true), ElementsAre(HasSubstr("federation")));
  EXPECT_THAT(objections_to("SLURM_VERSION = 21.08.5"), ElementsAre(HasSubstr("older")));
  EXPECT_THAT(objections_to("SLURM_VERSION = 26.11.0"), ElementsAre(HasSubstr("newer")));
}

TEST(SettingsReview, AFixKeepsTheRestOfAListAndSaysWhatMustGoWithIt) {
  EXPECT_THAT(objections_to("SchedulerParameters = bf_continue,batch_sched_delay=10"),
              ElementsAre(HasSubstr("set SchedulerParameters=bf_continue,batch_sched_delay=0 ")));
  EXPECT_THAT(objections_to("PreemptType = preempt/qos\nPreemptMode = REQUEUE"),
              ElementsAre(AllOf(HasSubstr("PreemptType=preempt/none"), HasSubstr("PreemptMode=OFF"))));
  EXPECT_THAT(objections_to("SelectType = select/linear"), ElementsAre(HasSubstr("wait until no job runs or waits")));
}

TEST(SettingsReview, OnlyAnObserverCanDoWithoutRoot) {
  const Settings open{"SlurmUser = slurm(64030)\nPrivateData = accounts"};
  const Settings closed{"SlurmUser = slurm(64030)\nPrivateData = nodes"};
  EXPECT_FALSE(review_user(closed, "root", false));
  EXPECT_FALSE(review_user(open, "ada", true));
  EXPECT_FALSE(review_user(closed, "slurm", true));
  EXPECT_THAT(review_user(closed, "ada", true).value().text, HasSubstr("PrivateData=nodes"));
  EXPECT_EQ(review_user(open, "ada", false).value().weight, Objection::Weight::fatal);
}

}  // namespace
}  // namespace allot::slurm
