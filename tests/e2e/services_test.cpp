#include "e2e/site.hpp"
#include "os/process.hpp"

namespace allot::e2e {
namespace {

class Services : public Site {
 protected:
  /// Each replica has a file, with its GPU, for as long as it lives.
  [[nodiscard]] std::string policy() const {
    return R"(
contract: {min_runtime: 1s, reclaim_after: 1s, grace: 2s}
teams:
  batch: {}
  product:
    guarantee: 4
    services:
      chat:
        gpus: 1
        replicas: {min: 1, max: 4}
        per_replica: 100
        warm_up: 0s
        command: [sh, replica.sh]
        user: ')" +
           os::user_name() + "'\n        directory: '" + (folder / "") + "'\n";
  }

  /// Goes on giving the demand until exactly so many replicas are alive.
  [[nodiscard]] bool settles(const char* demand, int replicas) const {
    return eventually([&] {
      must({"demand", "chat", demand});
      int alive = 0;
      for (int index = 0; index < 4; ++index) alive += read("replica-" + std::to_string(index)).empty() ? 0 : 1;
      return alive == replicas;
    });
  }
};

TEST_F(Services, TradeGpusWithABatchJobAsDemandRisesAndFalls) {
  write("replica.sh",
        "echo $CUDA_VISIBLE_DEVICES >replica-$ALLOT_REPLICA; trap 'rm replica-$ALLOT_REPLICA; exit' TERM; sleep 600 & "
        "wait");
  serve(policy());
  ASSERT_TRUE(settles("50", 1));
  const std::string job =
      submit({"--team", "batch", "--gpus", "3", "--checkpoints"}, "echo run $ALLOT_RUN_NUMBER; " + until_go);
  await_log(job, "run 1");

  ASSERT_TRUE(settles("400", 4));
  EXPECT_EQ(show(job)["state"], "waiting");
  EXPECT_THAT((Words{read("replica-0"), read("replica-1"), read("replica-2"), read("replica-3")}),
              testing::UnorderedElementsAre("0\n", "1\n", "2\n", "3\n"));
  kill_server();
  serve();
  EXPECT_THAT(allot({"services"}).output, testing::ContainsRegex("chat +product +400 .* 4 +4 +0 +0"));

  ASSERT_TRUE(settles("50", 1));
  await_log(job, "run 2");
  write("go");
  EXPECT_EQ(wait(job), 0);

  write("empty.yaml", "teams: {product: {}}");
  must({"policy", "apply", "empty.yaml"});
}

}  // namespace
}  // namespace allot::e2e
