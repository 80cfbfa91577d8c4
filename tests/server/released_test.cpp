#include <map>
#include <regex>

#include <gmock/gmock.h>

#include "backends/local/run_folder.hpp"
#include "server/maintenance/backup.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "server/maintenance/restore.hpp"
#include "server/maintenance/state_files.hpp"

namespace allot::server {
namespace {

std::string released(const std::string& file) {
  return os::read_file(ALLOT_SOURCE_DIR "/tests/server/released/" + file).value();
}

void expect_answers(ServerHarness& harness, const Json& answers) {
  for (const auto& [path, answer] : answers.items()) {
    const Json then = answer.flatten();
    const Json now = harness.get(path).flatten();
    for (const auto& [place, value] : then.items()) {
      // It was true of every job that did not deny it, and is now true only of one that declares it.
      const Json expected = place.ends_with("/checkpoints") ? Json(false) : value;
      EXPECT_EQ(now.value(place, Json("missing")), expected) << path << place;
    }
  }
}

/// The statement that made each table, index and trigger, without its comments and spaces.
std::map<std::string, std::string> schema_of(const store::Database& database) {
  const std::regex layout{R"(--.*|\s)"};
  std::map<std::string, std::string> schema;
  database.for_each("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL", {},
                    [&](const store::Row& row) { schema[row.text(0)] = std::regex_replace(row.text(1), layout, ""); });
  return schema;
}

/// Made by `released/record`. Jobs 1 and 2 have finished, 3 runs, and 4 waits.
class Version11 : public testing::Test {
 protected:
  Version11() {
    copy(std::filesystem::path{ALLOT_SOURCE_DIR "/tests/server/released/11/state"}, state,
         std::filesystem::copy_options::recursive);
    harness.now = Time{Duration{std::stoll(released("11/backup/taken"))}} + std::chrono::minutes{1};
  }

  ServerHarness harness;
  std::filesystem::path state = harness.folder / "state";
  Json recorded = Json::parse(released("11/answers.json"));
};

TEST_F(Version11, AStateFolderOpensWholeAndItsRunGoesOn) {
  harness.backend.listing[RunId{3}] = std::nullopt;
  serve_from(harness, state);
  expect_answers(harness, recorded.at("answers"));
  EXPECT_EQ(harness.get("/teams")["teams"][0]["budget"]["gpu_hours"], 120);
  EXPECT_EQ(harness.ask_with(recorded.at("token"), "GET", "/me").status, 200);
  EXPECT_EQ(local::RunFolder(state / "runs", RunId{3}).assignment().value().devices.size(), 8);
  EXPECT_FALSE(holds_bytes(state, "of-an-ended-job"));

  harness.backend.listing[RunId{3}] = RunEnd{.time = harness.now, .exit_code = 0};
  harness.pass({});
  EXPECT_EQ(harness.state(3), "finished");
  ASSERT_EQ(harness.backend.launches.size(), 1);
  EXPECT_EQ(harness.backend.launches[0].command.environment.at("SECRET"), "of-a-waiting-job");
  EXPECT_EQ(harness.submit({{"team", "a"}, {"gpus", 1}}), 5);
}

TEST_F(Version11, AnUpgradedDatabaseHasTheSchemaOfANewOne) {
  Store upgraded{state / "allot.db"};
  Store made_new{harness.folder / "new.db"};
  EXPECT_THAT(schema_of(made_new.database()), testing::Contains(testing::Key("jobs")));
  EXPECT_THAT(schema_of(made_new.database()), testing::ContainerEq(schema_of(upgraded.database())));
  for (const char* sql : {"PRAGMA user_version", "SELECT sum(at_most % 1000003) FROM waits"}) {
    EXPECT_EQ(made_new.database().integer(sql), upgraded.database().integer(sql)) << sql;
  }
}

TEST_F(Version11, ABackupOpensWholeWithWhatMayHaveRunOnHold) {
  const std::filesystem::path restored = harness.folder / "restored";
  restore(ALLOT_SOURCE_DIR "/tests/server/released/11/backup", restored);
  serve_from(harness, restored);
  for (const char* path : {"/jobs/3", "/jobs/4", "/tokens"}) recorded.at("answers").erase(path);
  expect_answers(harness, recorded.at("answers"));
  EXPECT_EQ(os::read_file(restored / "logs/3.log"), "running\n");
  EXPECT_NE(os::read_file(restored / "admin.token").value(), released("11/backup/admin.token"));
  EXPECT_FALSE(holds_bytes(restored, "of-an-ended-job"));

  EXPECT_TRUE(harness.backend.launches.empty());
  harness.order(3, "release");
  EXPECT_EQ(harness.backend.launches.at(0).command.environment.at("SECRET"), "of-a-running-job");
}

TEST_F(Version11, ABackupBeforeTheUpgradeKeepsItsVersionAndNoOldEnvironment) {
  const std::filesystem::path backup = harness.folder / "backup";
  back_up(state, backup, Logs::left_out);
  EXPECT_FALSE(holds_bytes(backup, "of-an-ended-job"));
  EXPECT_TRUE(holds_bytes(backup, "of-a-waiting-job"));
  EXPECT_EQ(store::Database{backup / backup_files::database}.integer("PRAGMA user_version"), 11);
}

TEST_F(Version11, ATokenOfAnAccountThatWasRemovedBeforeTheUpgradeFails) {
  store::Database{state / "allot.db"}.execute_script(
      "UPDATE tokens SET user = 'has-left'; UPDATE audit SET user = 'has-left'");
  serve_from(harness, state);
  EXPECT_EQ(harness.ask_with(recorded.at("token"), "GET", "/me").status, 401);
}

TEST_F(Version11, ADatabaseThatIsGoneIsMissed) {
  remove(state / "allot.db");
  EXPECT_THAT(find_loss(state), testing::Optional(testing::HasSubstr("is missing")));
}

}  // namespace
}  // namespace allot::server
