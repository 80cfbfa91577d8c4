// What the Slurm back end makes of a site's limits and topology, and of what a stop must know of a job.

#include <gtest/gtest.h>

#include "backends/slurm/dependents.hpp"
#include "backends/slurm/site.hpp"
#include "backends/slurm/stop_signal.hpp"
#include "backends/slurm/submit_line.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view associations = R"(Current Association Manager state
UserName=ada(1000) DefAccount=nlp DefWckey=(null) AdminLevel=None
ClusterName=c Account=lab UserName= Partition= ID=2 ParentAccount=root(1) GrpJobs=N(0) GrpTRES=cpu=N(0),gres/gpu=16(4) MaxJobs=9(0)
ClusterName=c Account=nlp UserName= Partition= ID=3 ParentAccount=lab(2) GrpTRESMins=gres/gpu=600(20) MaxJobs=
ClusterName=c Account=old UserName= Partition= ID=4 ParentAccount=lab(2) GrpTRESMins=gres/gpu=600(600) MaxJobs=
ClusterName=c Account=nlp UserName=ada(1000) Partition= ID=5 ParentAccount= MaxJobs=2(1) MaxWallPJ=60 MaxTRESPJ=gres/gpu=8
QOS=normal(1) GrpJobs=N(0) MaxWallPJ= Account Limits No Accounts User Limits No Users
QOS=long(2) GrpJobs=N(0) MaxWallPJ=600 User Limits ada(1000)={MaxJobsPU=5(1) MaxTRESPU=cpu=N(0),gres/gpu=12(4)}
)";

Clearance cleared(Consumer consumer, std::int64_t gpus, bool are_enforced = true) {
  Limits limits;
  limits.read_associations(associations, are_enforced);
  consumer.user = "ada";
  consumer.tres["gres/gpu"] = gpus;
  Clearance clearance;
  limits.apply(consumer, clearance);
  return clearance;
}

TEST(SlurmLimits, AJobDrawsOnItsOwnAssociationAndOnTheGroupLimitsAboveIt) {
  const Clearance clearance = cleared({.account = "nlp", .qos = "normal", .time = 30min}, 4);
  EXPECT_EQ(clearance.waits_for, "");
  EXPECT_EQ(clearance.draws, (std::vector<Draw>{{"Slurm's limit MaxJobs=2 of user ada in account nlp", 1, 2},
                                                {"Slurm's limit GrpTRES=gres/gpu=16 of account lab", 4, 16}}));
  EXPECT_TRUE(cleared({.account = "nlp"}, 99, false).draws.empty());
}

TEST(SlurmLimits, AQosOverridesTheSameLimitOfAnAssociation) {
  EXPECT_EQ(cleared({.account = "nlp", .qos = "normal", .time = 2h}, 4).waits_for,
            "a change of Slurm's limit MaxWallPJ=60 of user ada in account nlp, which it exceeds by itself");
  const Clearance clearance = cleared({.account = "nlp", .qos = "long", .time = 2h}, 4);
  EXPECT_EQ(clearance.waits_for, "");
  EXPECT_EQ(clearance.draws, (std::vector<Draw>{{"Slurm's limit MaxJobsPU=5 of QOS long for user ada", 1, 5},
                                                {"Slurm's limit MaxTRESPU=gres/gpu=12 of QOS long for user ada", 4, 12},
                                                {"Slurm's limit GrpTRES=gres/gpu=16 of account lab", 4, 16}}));
}

TEST(SlurmLimits, AJobThatIsTooLargeOrWhoseMinutesAreSpentWaits) {
  EXPECT_NE(cleared({.account = "nlp"}, 9).waits_for.find("MaxTRESPJ"), std::string::npos);
  EXPECT_NE(cleared({.account = "old"}, 1).waits_for.find("GrpTRESMins"), std::string::npos);
}

TEST(SlurmLimits, OneThatCannotBeReadIsNotGuessedAt) {
  EXPECT_THROW(Limits{}.read_associations("ClusterName=c Account=a MaxJobs=few", true), Failure);
}

TEST(SlurmPartitions, HaveTheClustersDefaultsWhereTheyNameNone) {
  const Settings settings{"JobDefaults = DefCpuPerGPU=8,DefMemPerGPU=100\nDefMemPerCPU = 5\n"};
  const auto partitions = read_partitions(
      "PartitionName=a JobDefaults=DefMemPerGPU=7 DefMemPerNode=UNLIMITED\nPartitionName=b Exclusive=USER "
      "DefMemPerNode=9\n",
      settings);
  EXPECT_EQ(partitions.at("a").defaults,
            (JobDefaults{.cpus_per_gpu = 8, .memory_per_gpu = 7 << 20, .memory_per_cpu = 5 << 20}));
  EXPECT_EQ(partitions.at("b").defaults,
            (JobDefaults{.cpus_per_gpu = 8, .memory_per_gpu = 100 << 20, .memory_per_node = 9 << 20}));
  EXPECT_TRUE(partitions.at("b").keeps_users_apart);
}

std::pair<std::string, int> confined(std::string_view topology, int nodes, std::optional<int> segment = {}) {
  JobRequest request{.segment = segment};
  Topology{topology}.confine(request, nodes);
  return {request.within.get(), request.segment.value_or(0)};
}

TEST(SlurmTopology, AJobLiesInTheSmallestBlockThatHoldsItOrInWholeBlocks) {
  constexpr std::string_view blocks = R"(BlockName=b1 Nodes=n[1-2] BlockSize=2
BlockName=b2 Nodes=n[3-4] BlockSize=2
BlockName=b3 Nodes=n[5-6] BlockSize=2
BlockName=b4 Nodes=n[7-8] BlockSize=2
AggregatedBlock=b[1-2] Nodes=n[1-4] BlockSize=4
AggregatedBlock=b[3-4] Nodes=n[5-8] BlockSize=4
)";
  EXPECT_EQ(confined(blocks, 1), std::pair(std::string{}, 0));
  EXPECT_EQ(confined(blocks, 2), std::pair(std::string{"block"}, 0));
  EXPECT_EQ(confined(blocks, 3), std::pair(std::string{"block4"}, 0));
  EXPECT_EQ(confined(blocks, 6), std::pair(std::string{"block"}, 2));
  EXPECT_EQ(confined(blocks, 4, 2), std::pair(std::string{"block"}, 2));
}

TEST(SlurmTopology, OnlyTreesWithoutACommonSwitchConfineAJob) {
  const std::string leaves = "SwitchName=s1 Level=0 Nodes=n[1-2]\nSwitchName=s2 Level=0 Nodes=n[3-4]\n";
  const std::string tree = leaves + "SwitchName=top Level=1 Nodes=n[1-4] Switches=s[1-2]\n";
  EXPECT_EQ(confined(leaves, 2).first, "switch");
  EXPECT_EQ(confined(tree, 2).first, "");
  Cluster cluster{.nodes = {{.name = "n3"}}};
  Topology{tree}.describe(cluster);
  EXPECT_EQ(cluster.levels, Words{"switch"});
  EXPECT_EQ(cluster.nodes[0].domain("switch"), "s2");
}

TEST(SlurmSignal, IsReadAsSbatchReadsIt) {
  EXPECT_EQ(StopSignal::parse("B:USR1@120"), (StopSignal{"USR1", true, 120s}));
  EXPECT_EQ(StopSignal::parse("R:sigusr2"), (StopSignal{"USR2", false, 60s}));
  EXPECT_EQ(StopSignal::parse("10@5"), (StopSignal{"10", false, 5s}));
  for (const char* bad : {"", "B:", "SOON@5", "X:USR1", "USR1@", "USR1@5:"})
    EXPECT_THROW(StopSignal::parse(bad), BadInput) << bad;
}

TEST(SlurmSignal, CountsOnlyWhereSbatchLooksForIt) {
  const Words in_script = sbatch_arguments_in_script(
      "#!/bin/sh\n#SBATCH --signal=INT\n\n# x\n#SBATCH -N2 --signal 'B:USR1@9' # --signal=HUP\n"
      "##SBATCH --signal=ALRM\nsrun x\n#SBATCH --signal=KILL\n");
  EXPECT_EQ(value_of("--signal", in_script), "B:USR1@9");
  EXPECT_EQ(value_of("--signal", sbatch_arguments_in("sbatch --signal=USR1 ./job.sh --signal=KILL\n", "/x/job.sh")),
            "USR1");
  EXPECT_EQ(value_of("--signal", sbatch_arguments_in("sbatch job.sh --signal=KILL", "/x/job.sh")), "");
}

TEST(SlurmSignal, IsTakenFromSlurmctldsStateOnlyWhereItIsSurelyTheJobsOwn) {
  using namespace std::string_literals;
  const std::string comment = "\0\0\0\x03[1\0\x07\x07"s;
  const std::string line = "\0\0\0\nsbatch -x\0"s;
  const std::string null = "\0\0\0\0"s;
  const std::string files = null + "\0\0\0\n/dev/null\0"s + null;
  EXPECT_EQ(submit_line_in_state(comment + files + line, "[1"), "sbatch -x");
  EXPECT_EQ(submit_line_in_state(comment + files + null + null + files + line, "[1"), "");
  EXPECT_EQ(submit_line_in_state(comment + files + line.substr(0, 13), "[1"), "");
  EXPECT_EQ(submit_line_in_state(comment + files + line + comment, "[1"), std::nullopt);
  EXPECT_EQ(submit_line_in_state(files + line, "[1"), std::nullopt);
}

TEST(SlurmDependents, AreParkedAndPutBackAsTheyWere) {
  const SqueueRow task{.number = 57, .array = 50, .tasks = {3}, .user = "ada", .name = "x"};
  const auto never_stopping = [](std::int64_t) { return false; };
  for (const std::string dependency :
       {"afterok:50_3,afterany:9", "afternotok:50_*?after:9+5", "aftercorr:50_*", "singleton"}) {
    SqueueRow dependent{.user = "ada", .name = "x", .dependency = dependency + "(unfulfilled)"};
    dependent.dependency = parked_dependency(dependent, task).value();
    EXPECT_TRUE(dependent.dependency.starts_with("after:50_")) << dependent.dependency;
    EXPECT_EQ(restored_dependency(dependent, [](std::int64_t job) { return job == 50; }), std::nullopt);
    EXPECT_EQ(restored_dependency(dependent, never_stopping), dependency);
  }
  EXPECT_EQ(parked_dependency({.dependency = "afterok:50_4(unfulfilled),after:50_3+5(unfulfilled)"}, task),
            std::nullopt);
}

}  // namespace
}  // namespace allot::slurm
