#include <algorithm>
#include <filesystem>
#include <thread>

#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

constexpr const char* policy =
    "version: 1\nteams: {lab: {budget: {gpu_hours: 100, from: 2020-01-01, until: 2099-01-01}}}\n";

class Backup : public Site {
 protected:
  /// The first server is gone for good, with its runs.
  void move_to(const std::string& restored) {
    Site::TearDown();
    fs::remove(folder / "go");
    state = restored;
    serve();
  }

  void expect_refusal(Words words, const std::string& cause) {
    const Result result = allot(std::move(words));
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
};

TEST_F(Backup, TakenUnderLoadRestoresJobsAccountsAndPolicy) {
  serve(policy);
  must({"token", "create", "--name", "kept"});
  for (const char* script : {"echo first", "exit 3"}) std::ignore = wait(submit({"--gpus", "1"}, script));
  const auto facts = [&] {
    return Json{show("1"), show("2"), logs("1"), json({"policy", "history"}), read(state + "/node-name")};
  };
  const Json before = facts();
  const Json allocated = json({"usage", "--by", "team"})[0]["allocated"];
  const Json budget = json({"teams"})[0]["budget"];

  std::atomic<int> answered = 2;
  std::jthread load{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) answered = std::stoi(submit({"--gpus", "0", "--array", "1-3"}, "true")) + 2;
  }};
  ASSERT_TRUE(eventually([&] { return answered > 20; }));
  const int at_least = answered;
  must({"backup", "--logs", "copy"});
  load = {};
  for (const auto& file : fs::recursive_directory_iterator{folder / "copy"}) {
    EXPECT_EQ(file.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << file;
  }

  const std::string admin_token = read(state + "/admin.token");
  const Json restored = json({"restore", "copy", "--state", "restored"});
  EXPECT_EQ(restored["revoked_tokens"], 1);
  move_to("restored");
  EXPECT_EQ(facts(), before);
  EXPECT_EQ(json({"usage", "--by", "team"})[0]["allocated"], allocated);
  EXPECT_EQ(json({"teams"})[0]["budget"], budget);
  const auto jobs = std::ssize(json({"jobs", "--all"}));
  EXPECT_GE(jobs, at_least);
  EXPECT_EQ(jobs % 3, 2) << "an array is there whole or not at all";
  EXPECT_NE(read(state + "/admin.token"), admin_token);
  const std::string next = submit({"--gpus", "1"}, "echo mine");
  EXPECT_GT(std::stoll(next), answered);
  EXPECT_EQ(wait(next), 0);
  EXPECT_EQ(logs(next), "mine\n");
  EXPECT_EQ(json({"audit", "--action", "state.restore"}).size(), 1);
}

TEST_F(Backup, NoRunStartsTwiceAndNoJobRunsAgainUnasked) {
  serve();
  const std::string script = "echo -n $ALLOT_RUN_NUMBER >> runs-$ALLOT_JOB_ID; " + until_go;
  for (const char* resumable : {"true", "false", "false", "true"})
    submit({"--gpus", "2", "--resumable", resumable}, script);
  await_log("1", "ready");
  await_log("2", "ready");
  const Json backup = json({"backup", "copy"});
  write("go");
  for (const char* job : {"1", "2", "3", "4"}) EXPECT_EQ(wait(job), 0);

  const Json restored = json({"restore", "copy", "--state", "restored"});
  EXPECT_THAT(restored["lost"], ElementsAre(1, 2));
  EXPECT_THAT(restored["held"], ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(json({"restore", "copy", "--state", "careful", "--hold"})["held"], restored["held"]);
  move_to("restored");
  EXPECT_EQ(json({"jobs", "--state", "waiting"}).size(), 4);
  must({"release", "1"});
  await_log("1", "ready");
  EXPECT_THAT((Words{read("runs-1"), read("runs-2"), read("runs-3"), read("runs-4")}),
              ElementsAre("12", "1", "1", "1"));
  const Json lost = show("2");
  EXPECT_EQ(lost["runs"][0]["outcome"], "node-failed");
  EXPECT_EQ(lost["runs"][0]["end"], backup["taken"]);
  EXPECT_EQ(show("3")["on_hold"], true);
}

TEST_F(Backup, RefusesToReplaceAnythingOrToRestoreWhatIsDamaged) {
  expect_refusal({"backup", "copy"}, "--state");
  expect_refusal({"backup", "copy", "--state", "nowhere"}, "nowhere/allot.db");
  serve();
  expect_refusal({"backup", "no/copy"}, "cannot make");
  must({"backup", "copy/"});
  expect_refusal({"backup", "copy"}, "replaces nothing");

  expect_refusal({"restore", "copy", "--state", state}, "a server is using");
  expect_refusal({"restore", "copy", "--state", "."}, "is not empty");
  expect_refusal({"restore", state, "--state", "new"}, "'allot backup' made");
  const std::string sums = read("copy/SHA256SUMS");
  write("copy/SHA256SUMS", sums + "0  logs/../../1.log\n");
  expect_refusal({"restore", "copy", "--state", "new"}, "no part of a backup");
  write("copy/SHA256SUMS", sums);
  std::string database = read("copy/snapshot.db");
  database.back() ^= 1;
  write("copy/snapshot.db", database);
  expect_refusal({"restore", "copy", "--state", "new"}, "'snapshot.db' has changed");
  EXPECT_TRUE(fs::is_empty(folder / "new"));
  fs::remove(folder / "copy/node-name");
  expect_refusal({"restore", "copy", "--state", "new"}, "'node-name' is missing");

  const auto files = folder.count_files();
  write("new/allot.db", std::string(8192, 'x'));
  EXPECT_THAT(allot({"backup", "second", "--state", "new"}).errors, HasSubstr("not a database"));
  EXPECT_EQ(folder.count_files(), files);
}

}  // namespace
}  // namespace allot::e2e
