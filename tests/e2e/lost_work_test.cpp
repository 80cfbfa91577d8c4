#include <sys/stat.h>
#include <unistd.h>

#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using testing::AllOf;
using testing::MatchesRegex;

constexpr const char* impatient_policy = R"(
version: 1
contract: {min_runtime: 1s, reclaim_after: 1s, max_loss: 3s}
teams: {a: {}, b: {guarantee: 2}}
)";

class LostWork : public Site {
 protected:
  /// A job that holds all the GPUs.
  std::string borrow(Words flags, const std::string& script) {
    flags.insert(flags.end(), {"--team", "a", "--gpus", "4"});
    return submit(flags, script);
  }
  [[nodiscard]] Json first_run(const std::string& job) const { return show(job)["runs"][0]; }
  void await_protection(const std::string& job) const {
    ASSERT_TRUE(eventually([&] { return first_run(job)["protected"] == true; }));
  }
};

TEST_F(LostWork, APlainScriptOutlivesAGuaranteeAHigherPriorityAndADrainAndRunsOnce) {
  serve(impatient_policy);
  const std::string plain = borrow({}, "echo >>starts; " + until_go);
  await_protection(plain);
  const std::string owner = submit({"--team", "b", "--gpus", "2"}, "true");
  const std::string urgent = borrow({"--priority", "9"}, "true");
  EXPECT_EQ(show(owner)["reason"], "unsaved-work");
  EXPECT_THAT(allot({"drain"}).output, AllOf(HasSubstr("protected: it goes on"), HasSubstr("--force")));
  const double so_far = first_run(plain)["unsaved"];
  ASSERT_TRUE(eventually([&] { return first_run(plain)["unsaved"] > so_far + 3; }));
  write("go");
  EXPECT_EQ(wait(plain), 0);
  EXPECT_EQ(read("starts"), "\n");
  EXPECT_EQ(logs(plain), "ready\n");
  must({"resume"});
  EXPECT_EQ(allot({"wait", owner, urgent}).status, 0);
}

TEST_F(LostWork, OnlyAForcedDrainDestroysIt) {
  serve(impatient_policy);
  const std::string plain = borrow({}, until_go);
  await_protection(plain);
  EXPECT_THAT(allot({"drain", "--force", "--dry-run"}).output, HasSubstr("stopped by force"));
  EXPECT_EQ(show(plain)["state"], "running");
  must({"drain", "--force"});
  await_log(plain, "of work is lost\n");
  EXPECT_GT(first_run(plain)["lost"], 3);
}

struct WayToReport {
  const char* name;
  Words flags;
  std::string report;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture parameters.
class ReportedSaves : public LostWork, public testing::WithParamInterface<WayToReport> {};

TEST_P(ReportedSaves, LetAScriptBeStoppedJustAfterOneAndResume) {
  serve(impatient_policy);
  const std::string job = borrow(GetParam().flags,
                                 "mkdir -p saves; if [ -e saves/step ]; then echo from $(cat saves/step); exit; fi; "
                                 "until [ -e begin ]; do sleep 0.05; done; "
                                 "for step in 1 2 3 4 5 6 7 8 9; do echo $step >saves/step; " +
                                     GetParam().report + "; sleep 5; done 2>/dev/null");
  await_protection(job);
  const std::string owner = submit({"--team", "b", "--gpus", "2"}, "true");
  EXPECT_EQ(show(owner)["state"], "waiting");
  write("begin");
  EXPECT_EQ(wait(job), 0);
  const Json run = first_run(job);
  EXPECT_EQ(run["for"], 2);
  EXPECT_LE(run["stop"].get<double>() - run["last_save"].get<double>(), 3);
  EXPECT_THAT(logs(job), MatchesRegex("allot: run 1 was preempted for job 2: [^\n]* is lost\n"
                                      "allot: run 2 resumes the job after [0-9ms]+\nfrom [1-9]\n"));
}

INSTANTIATE_TEST_SUITE_P(By, ReportedSaves,
                         testing::Values(WayToReport{"Touch", {}, "touch \"$ALLOT_SAVED\""},
                                         WayToReport{"Folder", {"--checkpoint-dir", "saves"}, "true"},
                                         WayToReport{"Command", {}, "'" ALLOT_PROGRAM "' saved"}),
                         [](const auto& way) { return way.param.name; });

TEST_F(LostWork, ASaveCountsThatIsMadeWhileTheServerIsDownOrTheRunIsStopping) {
  serve();
  // Files are dated by the kernel's last tick, up to 10 ms ago, so a save made at once could seem older than the stop.
  const std::string job =
      submit({"--gpus", "1"}, "[ $ALLOT_RESUMED = 1 ] && exit; trap 'sleep 0.02; touch $ALLOT_SAVED; exit' TERM; " +
                                  until_go + "; touch $ALLOT_SAVED touched; while true; do sleep 0.05; done");
  await_log(job, "ready");
  kill_server();
  write("go");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder / "touched"); }));
  serve();
  EXPECT_TRUE(eventually([&] { return !first_run(job)["last_save"].is_null(); }));
  must({"drill", job});
  EXPECT_EQ(first_run(job)["lost"], 0);
}

TEST_F(LostWork, AnotherUsersSavesAndOutputGoByThatUsersRights) {
  client_account = os::account_named("nobody");
  if (::geteuid() != 0 || !client_account) GTEST_SKIP() << "it needs root, and the account nobody";
  std::filesystem::permissions(folder / "", std::filesystem::perms::all | std::filesystem::perms::sticky_bit);
  state = "state";
  serve();
  ::mkdir((folder / "closed").c_str(), S_IRWXU);
  const std::string job =
      submit({"--gpus", "1", "--checkpoint-dir", "closed"}, until_go + "; touch $ALLOT_SAVED; exec sleep 300");
  await_log(job, "closed cannot be read: Permission denied");
  EXPECT_THAT(allot({"show", job}).output, HasSubstr("closed cannot be read"));
  write("go");
  EXPECT_TRUE(eventually([&] { return !first_run(job)["last_save"].is_null(); }));

  const std::string writer = submit({"--gpus", "0", "--output", "closed/out"}, "true");
  EXPECT_EQ(wait(writer), 126);
  EXPECT_THAT(logs(writer), HasSubstr("closed/out: Permission denied"));
}

TEST_F(LostWork, SubmitSaysWhatAStopWouldCostAndTakesCheckpointsBareOrWithAValue) {
  serve();
  const auto cost_with = [&](Words words) {
    words.insert(words.begin(), {"submit", "--gpus", "0"});
    words.insert(words.end(), {"--", "true"});
    return allot(words).errors;
  };
  for (const Words& flags : {Words{}, {"--checkpoints", "false"}, {"--checkpoints=no"}, {"--min-runtime", "1h"}}) {
    EXPECT_THAT(cost_with(flags), MatchesRegex("A stop would cost the job all the work [^\n]* --checkpoints [^\n]*\n"));
  }
  for (const Words& flags : {Words{"--checkpoints"}, {"--checkpoints", "true"}, {"--checkpoints", "--name", "x"}}) {
    EXPECT_THAT(cost_with(flags), MatchesRegex("A stop would cost the job nothing[^\n]*\n"));
  }
  EXPECT_THAT(cost_with({"--checkpoints", "maybe"}), HasSubstr("--checkpoints: 'maybe' is neither true nor false"));
  EXPECT_THAT(allot({"submit", "--gpus", "0", "--checkpoints", "python", "train.py"}).errors,
              HasSubstr("unexpected 'python'; put -- before the command"));
}

}  // namespace
}  // namespace allot::e2e
