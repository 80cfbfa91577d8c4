#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using Sharing = Site;

constexpr const char* two_teams = R"(
version: 1
contract: {min_runtime: 1h, reclaim_after: 1s, grace: 50s}
teams: {a: {guarantee: 2}, b: {guarantee: 2}}
)";

const std::string checkpointing =
    "if [ $ALLOT_RESUMED = 1 ]; then echo resumed from $(cat checkpoint); exit 7; fi; "
    "trap 'echo step-42 >checkpoint; exit 0' TERM; " +
    until_go;

TEST_F(Sharing, ABorrowerIsReclaimedSavesResumesAndEndsWithItsOwnStatus) {
  serve(two_teams);
  const std::string borrower = submit({"--team", "a", "--gpus", "4", "--checkpoints"}, checkpointing);
  await_log(borrower, "ready");
  const std::string owner = submit({"--team", "b", "--gpus", "2"}, "echo $CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(wait(owner), 0);
  EXPECT_EQ(wait(borrower), 7);

  EXPECT_EQ(logs(owner), "0,1\n");
  EXPECT_THAT(logs(borrower), testing::MatchesRegex("ready\nallot: run 1 was reclaimed [^\n]*; no work is lost\n"
                                                    "allot: run 2 resumes [^\n]*\nresumed from step-42\n"));
  const Json runs = show(borrower)["runs"];
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0]["outcome"], "reclaimed");
  EXPECT_EQ(runs[0]["for"].dump(), owner);
  EXPECT_LE(runs[0]["end"], show(owner)["runs"][0]["start"]);
  EXPECT_THAT(allot({"why", borrower}).output, HasSubstr("reclaimed for job " + owner));
}

TEST_F(Sharing, ARunThatIgnoresSigtermIsKilledAfterItsGrace) {
  serve(two_teams);
  const std::string deaf =
      submit({"--team", "a", "--gpus", "4", "--grace", "1s", "--resumable", "false"}, "trap '' TERM; " + until_go);
  await_log(deaf, "ready");
  EXPECT_EQ(wait(submit({"--team", "b", "--gpus", "2"}, "true")), 0);
  EXPECT_EQ(wait(deaf), 137);
  const Json job = show(deaf);
  EXPECT_EQ(job["state"], "stopped");
  EXPECT_GT(job["runs"][0]["end"].get<double>() - job["runs"][0]["stop"].get<double>(), 0.99);
}

TEST_F(Sharing, ADrillStopsAndResumesOnce) {
  serve();
  const std::string job = submit({"--gpus", "1", "--checkpoints"}, checkpointing);
  await_log(job, "ready");
  EXPECT_THAT(allot({"drill", job}).output, HasSubstr("It has been resumed"));
  EXPECT_EQ(wait(job), 7);
  EXPECT_EQ(show(job)["runs"][0]["outcome"], "drilled");
}

TEST_F(Sharing, ADrainEmptiesTheNodeAndAResumeBringsTheJobBack) {
  serve();
  const std::string job = submit({"--gpus", "1", "--min-runtime", "1s", "--checkpoints"}, checkpointing);
  await_log(job, "ready");
  EXPECT_THAT(allot({"drain"}).output, HasSubstr("empty"));
  await_state(job, "waiting");
  EXPECT_EQ(json({"nodes"})[0]["state"], "drained");
  EXPECT_THAT(allot({"why", job}).output, HasSubstr("drained"));
  must({"resume"});
  EXPECT_EQ(wait(job), 7);
  EXPECT_EQ(show(job)["runs"][0]["outcome"], "drained");
}

TEST_F(Sharing, APolicyChangeUnderLoadTakesEffectAndLosesNoJob) {
  serve("version: 1\ncontract: {min_runtime: 1s}\nteams: {a: {}, b: {}}");
  const std::string array =
      submit({"--team", "a", "--gpus", "1", "--array", "1-8", "--checkpoints"}, until_go + "; echo >>finished");
  const auto running = [&] { return json({"jobs", "--state", "running,stopping"}).size(); };
  EXPECT_EQ(running(), 4);

  write("no-a.yaml", "version: 1\nteams: {b: {}}");
  const Result refused = allot({"policy", "apply", "no-a.yaml"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr(array + "_8"));

  write("limit.yaml", "version: 1\ncontract: {min_runtime: 1s}\nteams: {a: {limit: 1}, b: {}}");
  EXPECT_EQ(json({"policy", "apply", "limit.yaml"})["effects"].size(), 3);
  EXPECT_TRUE(eventually([&] { return running() == 1; }));
  must({"policy", "rollback"});
  EXPECT_EQ(running(), 4);
  write("go");
  EXPECT_EQ(wait(array), 0);
  EXPECT_EQ(read("finished"), std::string(8, '\n'));
  EXPECT_EQ(json({"policy", "history"}).size(), 3);
}

}  // namespace
}  // namespace allot::e2e
