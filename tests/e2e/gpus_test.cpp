#include "e2e/site.hpp"
#include "nvml/stand_in.hpp"

namespace allot::e2e {
namespace {

using testing::ContainsRegex;
using testing::Not;

/// A server that finds its GPUs through the stand-in NVML.
class RealGpus : public Site {
 protected:
  void serve_with(const std::string& machine) {
    nvml.show(machine);
    write("policy.yaml", "version: 1\nclasses: {interactive: {idle_timeout: 3s}}\nteams: {default: {}}\n");
    environment["NVML_STAND_IN"] = nvml.file();
    const std::string others = environment["LD_LIBRARY_PATH"];
    environment["LD_LIBRARY_PATH"] = NVML_STAND_IN_DIR + (others.empty() ? "" : ':' + others);
    server.emplace(command({"serve", "--state", state, "--policy", "policy.yaml", "--listen", "127.0.0.1:0"}));
    ASSERT_TRUE(server->shows("Serving")) << server->errors();
  }

  /// Waits until the job has started on this GPU.
  std::string start_on(const std::string& gpu, Words flags = {}) {
    flags.insert(flags.end(), {"--gpus", "1"});
    std::string job = submit(std::move(flags), "echo on $CUDA_VISIBLE_DEVICES; " + until_go);
    await_log(job, "on " + gpu + '\n');
    return job;
  }

  StandIn nvml{""};
};

TEST_F(RealGpus, AreNotShared) {
  serve_with("gpu GPU-a");
  const Result refused = allot({"submit", "--gpus", "0.5", "--", "true"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("cannot share a GPU between jobs; ask for --gpus 1 instead of 0.5"));
}

TEST_F(RealGpus, AnIdleInteractiveJobIsWarnedAndEndedAndABusyOneIsNot) {
  serve_with("gpu GPU-busy busy 80 used 2048\ngpu GPU-silent\ngpu GPU-idle busy 0");
  const std::string busy = start_on("GPU-busy", {"--class", "interactive"});
  const std::string silent = start_on("GPU-silent", {"--class", "interactive"});
  const std::string idle = start_on("GPU-idle", {"--class", "interactive"});

  await_state(idle, "stopped");
  EXPECT_EQ(show(idle)["runs"][0]["outcome"], "idle");
  EXPECT_THAT(server->errors(), ContainsRegex("job 3 has idle GPUs.*job 3 is told to stop: idle"));
  // These two started first, so they would have been ended by now.
  for (const std::string& job : {busy, silent}) EXPECT_EQ(show(job)["state"], "running");
  EXPECT_THAT(server->errors(), Not(ContainsRegex("job [12] has idle")));
  EXPECT_THAT(allot({"nodes"}).output, ContainsRegex("GPU-busy +ok +1 +80% +2GiB"));

  ASSERT_TRUE(eventually([&] { return !show(busy)["runs"][0]["active"].is_null(); }));
  const Json run = show(busy)["runs"][0];
  EXPECT_NEAR(run["active"].get<double>(), 0.8 * run["measured"].get<double>(), 0.02);
  EXPECT_THAT(allot({"show", busy}).output, ContainsRegex("\\((79|80|81)%.* 2GiB"));
  EXPECT_TRUE(show(silent)["runs"][0]["active"].is_null());
  EXPECT_THAT(allot({"show", silent}).output, HasSubstr("unknown"));
}

TEST_F(RealGpus, AGpuThatAStrangerUsesIsShownAndNotHandedOut) {
  serve_with("gpu GPU-a pids 7000001\ngpu GPU-b");
  start_on("GPU-b");
  const std::string job = submit({"--gpus", "1"}, "echo on $CUDA_VISIBLE_DEVICES");
  EXPECT_THAT(allot({"why", job}).output, HasSubstr("1 GPU there is failed or in use outside allot"));
  EXPECT_THAT(allot({"nodes"}).output, ContainsRegex("GPU-a +foreign .*process 7000001"));
  nvml.show("gpu GPU-a\ngpu GPU-b");
  await_log(job, "on GPU-a\n");
}

TEST_F(RealGpus, AFailedGpuStaysOutAcrossARestartUntilItIsPutBack) {
  serve_with("gpu GPU-a\ngpu GPU-b");
  const std::string job = start_on("GPU-a");
  nvml.show("gpu GPU-a xids 79\ngpu GPU-b");
  await_log(job, "on GPU-b\n");
  EXPECT_EQ(show(job)["runs"][0]["outcome"], "node-failed");

  kill_server();
  serve_with("gpu GPU-a\ngpu GPU-b");
  EXPECT_THAT(allot({"nodes"}).output, ContainsRegex("GPU-a +failed .*Xid 79"));
  const std::string next = submit({"--gpus", "1"}, "echo on $CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(show(next)["reason"], "capacity-taken");
  must({"resume", "--gpu", "GPU-a"});
  await_log(next, "on GPU-a\n");
}

TEST_F(RealGpus, ARunFollowsItsGpuWhenTheMachineIsDividedAnew) {
  serve_with("gpu GPU-a\ngpu GPU-b");
  start_on("GPU-a");
  const std::string job = start_on("GPU-b");
  kill_server();
  serve_with("gpu GPU-a\ngpu GPU-b name A100");
  EXPECT_TRUE(eventually([&] { return json({"nodes"})[1]["jobs"].size() == 1; }));
  EXPECT_THAT(show(job)["runs"][0]["nodes"][0]["name"].get<std::string>(), testing::EndsWith("-a100"));
  EXPECT_EQ(show(submit({"--gpus", "1"}, "true"))["runs"].size(), 0);
}

TEST_F(RealGpus, AMigInstanceIsAskedForByItsModelAndIsNeverIdle) {
  serve_with(R"(gpu GPU-a
                gpu GPU-b mig 1 busy 0
                mig MIG-c name "NVIDIA H100 80GB HBM3 MIG 1g.10gb" memory 9984 used 9)");
  start_on("MIG-c", {"--gpu-model", "H100-1g.10gb"});
  const Json instance = json({"nodes"})[1]["devices"][0];
  EXPECT_EQ(instance["id"], "MIG-c");
  EXPECT_TRUE(instance["activity"].is_null());
}

}  // namespace
}  // namespace allot::e2e
