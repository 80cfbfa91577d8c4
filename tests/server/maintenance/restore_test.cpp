#include "server/maintenance/restore.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/maintenance/backup.hpp"
#include "server/maintenance/manifest.hpp"
#include "server/maintenance/state_files.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ARestore : public testing::Test {
 protected:
  void back_up_as(const std::string& name) const {
    const std::filesystem::path backup = harness.folder / name;
    back_up(std::filesystem::path{harness.database}.parent_path(), backup, Logs::left_out);
    // The harness's time is made up.
    os::replace_file(backup / backup_files::time, std::to_string(harness.now.time_since_epoch().count()),
                     os::Survives::crash);
    Manifest manifest = read_manifest(backup);
    manifest[backup_files::time] = digest_of_file(backup / backup_files::time);
    remove(backup / "SHA256SUMS");
    write_manifest(backup, manifest);
  }

  /// Into a new folder, on a machine where nothing runs.
  Recovery restore_from(const std::string& backup) {
    const std::string state = harness.folder / ("restored-" + std::to_string(++restores));
    Recovery recovery = restore(harness.folder / backup, state);
    harness.now += 1min;
    harness.backend.listing.clear();
    serve_from(harness, state);
    return recovery;
  }

  /// An array of 100 runs and ends. Returns its id.
  std::int64_t work() {
    const Json body{{"gpus", 0}, {"array", "1-100"}, {"command", Json::array({"true"})}};
    const std::int64_t id = harness.ask("POST", "/jobs", body).body.at("id");
    for (auto& [run, end] : harness.backend.listing) end = RunEnd{.time = harness.now, .exit_code = 0};
    harness.pass(1h);
    return id;
  }

  ServerHarness harness;
  int restores = 0;
};

TEST_F(ARestore, NeverGivesAnIdAgainWhicheverBackupsItIsFrom) {
  work();
  back_up_as("monday");
  work();
  back_up_as("tuesday");
  work();
  restore_from("tuesday");
  work();
  back_up_as("wednesday");
  for (const char* backup : {"tuesday", "monday", "wednesday", "monday"}) {
    restore_from(backup);
    work();
  }
  const std::vector<Launch>& launches = harness.backend.launches;
  ASSERT_EQ(launches.size(), 800);
  for (std::size_t i = 1; i < launches.size(); ++i) {
    ASSERT_LT(launches[i - 1].run.job, launches[i].run.job);
    ASSERT_LT(launches[i - 1].run.id, launches[i].run.id);
  }
}

TEST_F(ARestore, OfAnOldSiteGivesIdsThatWorkAndSkipsThemOnlyOnce) {
  harness.pass(std::chrono::days{3650});
  back_up_as("backup");
  restore_from("backup");
  const std::int64_t first = work();
  EXPECT_GT(first, std::int64_t{1} << 32);
  EXPECT_EQ(harness.get(fmt::format("/jobs/{}_100", first))["state"], "finished");
  EXPECT_EQ(harness.get(fmt::format("/jobs?after={}&limit=1", first))["next_after"], first + 1);
  serve_from(harness, harness.folder / "restored-1");
  EXPECT_EQ(work(), first + 100);
}

TEST_F(ARestore, LetsAClientGoOnFromTheLastEventThatItSaw) {
  back_up_as("backup");
  work();
  const std::string seen = harness.get("/events")["events"].back()["id"].dump();
  restore_from("backup");
  const std::int64_t array = work();
  EXPECT_EQ(harness.get("/events?after=" + seen)["events"][0]["job"], array);
}

TEST_F(ARestore, RunsNothingAgainUntilItIsReleased) {
  for (const bool resumable : {true, false, true, false}) harness.submit({{"gpus", 4}, {"resumable", resumable}});
  back_up_as("backup");
  for (const int job : {1, 2, 3, 4}) harness.exit(job, 0);

  const Recovery recovery = restore_from("backup");
  EXPECT_THAT(recovery.lost, ElementsAre(JobId{1}, JobId{2}));
  EXPECT_THAT(recovery.held, ElementsAre(JobId{1}, JobId{2}, JobId{3}, JobId{4}));
  harness.pass(1h);
  EXPECT_EQ(harness.backend.launches.size(), 4);
  for (const int job : {1, 2, 3, 4}) EXPECT_EQ(harness.job(job)["reason"], "on-hold");

  harness.order(1, "release");
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(harness.backend.launches.back().command.environment.at("ALLOT_RESUMED"), "1");
}

TEST_F(ARestore, KeepsAJobThatIsNotResumableAndThoseThatDependOnIt) {
  harness.submit({{"gpus", 8}, {"resumable", false}, {"time_limit", 3600}});
  harness.submit({{"gpus", 1}, {"after", {1}}});
  harness.pass(10min);
  back_up_as("backup");

  EXPECT_THAT(restore_from("backup").held, ElementsAre(JobId{1}, JobId{2}));
  EXPECT_THAT(harness.get("/jobs/1/why")["runs"][0]["message"].dump(), HasSubstr("lost when the server was restored"));
  EXPECT_THAT(harness.backend.logs[JobId{1}],
              testing::ContainsRegex("run 1 was lost when the server was restored .*; 10m of work is lost"));
  ASSERT_EQ(harness.ask("POST", "/jobs/1/release", {{"also", Json::array({"2"})}}).status, 200);
  EXPECT_EQ(harness.state(1), "running");
  harness.pass(55min);
  EXPECT_EQ(harness.state(1), "running") << "the lost run does not count towards its time limit";
  EXPECT_EQ(harness.state(2), "waiting");
  harness.exit(1, 0);
  EXPECT_EQ(harness.state(2), "running");
}

TEST_F(ARestore, NamesTheJobsThatGoWithOneThatWasBeingCancelled) {
  harness.submit({{"gpus", 8}});
  harness.submit({{"gpus", 1}, {"after", {1}}});
  harness.submit({{"gpus", 1}, {"after", {2}}});
  harness.submit({{"gpus", 8}});
  harness.order(1, "cancel");
  back_up_as("backup");

  const Recovery recovery = restore_from("backup");
  EXPECT_THAT(recovery.held, ElementsAre(JobId{4}));
  EXPECT_THAT(recovery.cancelled, ElementsAre(JobId{2}, JobId{3}));
  EXPECT_EQ(harness.state(3), "cancelled");
}

TEST_F(ARestore, RevivesNoTokenOrSession) {
  const std::string token = harness.token_for("lin");
  const std::string key = harness.ask("POST", "/session").body.at("key");
  const http::Request from_dashboard{.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}};
  ASSERT_EQ(harness.offer(from_dashboard)->status, http::Status::ok);
  back_up_as("backup");

  restore_from("backup");
  EXPECT_THAT(harness.ask_with(token, "GET", "/me").error(), HasSubstr("was revoked"));
  EXPECT_EQ(harness.offer(from_dashboard)->status, http::Status::unauthorized);
  EXPECT_EQ(harness.ask_with(harness.token_for("lin"), "GET", "/me").status, 200);
}

TEST_F(ARestore, SaysWhyAJobIsHeldAndWhatBecameOfALaterOne) {
  harness.submit({{"gpus", 8}});
  back_up_as("backup");
  harness.submit({{"gpus", 8}});
  restore_from("backup");
  const auto says_why = HasSubstr("it may have run already: the server was restored from the backup of 2027-01-15");
  EXPECT_THAT(harness.job(1)["message"].dump(), says_why);
  EXPECT_THAT(harness.get("/jobs/1/why")["text"].dump(), says_why);
  EXPECT_THAT(harness.ask("GET", "/jobs/2").error(), HasSubstr("lost in a restore"));
  harness.order(1, "release");
  harness.exit(1, 0);
  EXPECT_EQ(harness.job(1)["message"], nullptr);
}

}  // namespace
}  // namespace allot::server
