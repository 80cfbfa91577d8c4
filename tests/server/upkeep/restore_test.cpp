#include "server/upkeep/restore.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/upkeep/backup.hpp"
#include "server/upkeep/manifest.hpp"
#include "server/upkeep/state_files.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ARestore : public testing::Test {
 protected:
  void back_up_as(const std::string& name) const {
    const std::filesystem::path backup = office.folder / name;
    back_up(std::filesystem::path{office.database}.parent_path(), backup, Logs::left_out);
    // The office's time is made up.
    os::replace_file(backup / backup_files::time, std::to_string(office.now.time_since_epoch().count()),
                     os::Survives::crash);
    Manifest manifest = read_manifest(backup);
    manifest[backup_files::time] = digest_of_file(backup / backup_files::time);
    remove(backup / "SHA256SUMS");
    write_manifest(backup, manifest);
  }

  /// Into a new folder, on a machine where nothing runs.
  Setback restore_from(const std::string& backup) {
    const std::string state = office.folder / ("restored-" + std::to_string(++restores));
    Setback setback = restore(office.folder / backup, state);
    office.now += 1min;
    office.backend.listing.clear();
    serve_from(office, state);
    return setback;
  }

  /// An array of 100 runs and ends. Returns its id.
  std::int64_t work() {
    const Json body{{"gpus", 0}, {"array", "1-100"}, {"command", Json::array({"true"})}};
    const std::int64_t id = office.ask("POST", "/jobs", body).body.at("id");
    for (auto& [run, end] : office.backend.listing) end = RunEnd{.time = office.now, .exit_code = 0};
    office.pass(1h);
    return id;
  }

  Office office;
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
  const std::vector<Launch>& launches = office.backend.launches;
  ASSERT_EQ(launches.size(), 800);
  for (std::size_t i = 1; i < launches.size(); ++i) {
    ASSERT_LT(launches[i - 1].run.job, launches[i].run.job);
    ASSERT_LT(launches[i - 1].run.id, launches[i].run.id);
  }
}

TEST_F(ARestore, OfAnOldSiteGivesIdsThatWorkAndSkipsThemOnlyOnce) {
  office.pass(std::chrono::days{3650});
  back_up_as("backup");
  restore_from("backup");
  const std::int64_t first = work();
  EXPECT_GT(first, std::int64_t{1} << 32);
  EXPECT_EQ(office.get(fmt::format("/jobs/{}_100", first))["state"], "finished");
  EXPECT_EQ(office.get(fmt::format("/jobs?after={}&limit=1", first))["next_after"], first + 1);
  serve_from(office, office.folder / "restored-1");
  EXPECT_EQ(work(), first + 100);
}

TEST_F(ARestore, LetsAClientGoOnFromTheLastEventThatItSaw) {
  back_up_as("backup");
  work();
  const std::string seen = office.get("/events")["events"].back()["id"].dump();
  restore_from("backup");
  const std::int64_t array = work();
  EXPECT_EQ(office.get("/events?after=" + seen)["events"][0]["job"], array);
}

TEST_F(ARestore, RunsNothingAgainUntilItIsReleased) {
  for (const bool resumable : {true, false, true, false}) office.submit({{"gpus", 4}, {"resumable", resumable}});
  back_up_as("backup");
  for (const int job : {1, 2, 3, 4}) office.exit(job, 0);

  const Setback setback = restore_from("backup");
  EXPECT_THAT(setback.lost, ElementsAre(JobId{1}, JobId{2}));
  EXPECT_THAT(setback.held, ElementsAre(JobId{1}, JobId{2}, JobId{3}, JobId{4}));
  office.pass(1h);
  EXPECT_EQ(office.backend.launches.size(), 4);
  for (const int job : {1, 2, 3, 4}) EXPECT_EQ(office.job(job)["reason"], "on-hold");

  office.order(1, "release");
  EXPECT_EQ(office.state(1), "running");
  EXPECT_EQ(office.backend.launches.back().command.environment.at("ALLOT_RESUMED"), "1");
}

TEST_F(ARestore, KeepsAJobThatIsNotResumableAndThoseThatDependOnIt) {
  office.submit({{"gpus", 8}, {"resumable", false}, {"time_limit", 3600}});
  office.submit({{"gpus", 1}, {"after", {1}}});
  office.pass(10min);
  back_up_as("backup");

  EXPECT_THAT(restore_from("backup").held, ElementsAre(JobId{1}, JobId{2}));
  EXPECT_THAT(office.get("/jobs/1/why")["runs"][0]["message"].dump(), HasSubstr("lost when the server was restored"));
  EXPECT_THAT(office.backend.logs[JobId{1}],
              testing::ContainsRegex("run 1 was lost when the server was restored .*; 10m of work is lost"));
  ASSERT_EQ(office.ask("POST", "/jobs/1/release", {{"also", Json::array({"2"})}}).status, 200);
  EXPECT_EQ(office.state(1), "running");
  office.pass(55min);
  EXPECT_EQ(office.state(1), "running") << "the lost run does not count towards its time limit";
  EXPECT_EQ(office.state(2), "waiting");
  office.exit(1, 0);
  EXPECT_EQ(office.state(2), "running");
}

TEST_F(ARestore, NamesTheJobsThatGoWithOneThatWasBeingCancelled) {
  office.submit({{"gpus", 8}});
  office.submit({{"gpus", 1}, {"after", {1}}});
  office.submit({{"gpus", 1}, {"after", {2}}});
  office.submit({{"gpus", 8}});
  office.order(1, "cancel");
  back_up_as("backup");

  const Setback setback = restore_from("backup");
  EXPECT_THAT(setback.held, ElementsAre(JobId{4}));
  EXPECT_THAT(setback.cancelled, ElementsAre(JobId{2}, JobId{3}));
  EXPECT_EQ(office.state(3), "cancelled");
}

TEST_F(ARestore, RevivesNoTokenOrSession) {
  const std::string token = office.token_for("lin");
  const std::string key = office.ask("POST", "/session").body.at("key");
  const http::Request from_dashboard{.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}};
  ASSERT_EQ(office.offer(from_dashboard)->status, http::Status::ok);
  back_up_as("backup");

  restore_from("backup");
  EXPECT_THAT(office.ask_with(token, "GET", "/me").error(), HasSubstr("was revoked"));
  EXPECT_EQ(office.offer(from_dashboard)->status, http::Status::unauthorized);
  EXPECT_EQ(office.ask_with(office.token_for("lin"), "GET", "/me").status, 200);
}

TEST_F(ARestore, SaysWhyAJobIsHeldAndWhatBecameOfALaterOne) {
  office.submit({{"gpus", 8}});
  back_up_as("backup");
  office.submit({{"gpus", 8}});
  restore_from("backup");
  const auto says_why = HasSubstr("it may have run already: the server was restored from the backup of 2027-01-15");
  EXPECT_THAT(office.job(1)["message"].dump(), says_why);
  EXPECT_THAT(office.get("/jobs/1/why")["text"].dump(), says_why);
  EXPECT_THAT(office.ask("GET", "/jobs/2").error(), HasSubstr("lost in a restore"));
  office.order(1, "release");
  office.exit(1, 0);
  EXPECT_EQ(office.job(1)["message"], nullptr);
}

}  // namespace
}  // namespace allot::server
