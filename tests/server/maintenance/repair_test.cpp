#include "server/maintenance/repair.hpp"

#include <fstream>

#include <gmock/gmock.h>

#include "server/maintenance/backup.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "server/maintenance/state_files.hpp"

namespace allot::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Job 1 has finished, job 2 runs, and job 3 waits for it. All that is in allot.db itself.
class StateOnDisk : public testing::Test {
 protected:
  StateOnDisk() {
    serve_from(harness, harness.folder / "served");
    harness.exit(harness.submit({{"gpus", 8}}), 0);
    harness.submit({{"gpus", 8}});
    harness.submit({{"gpus", 1}, {"after", {2}}});
    database().empty_log();
  }

  /// Leaves `state` as SIGKILL would leave the server's folder.
  void kill() const {
    remove_all(state);
    copy(fs::path{harness.folder / "served"}, state, fs::copy_options::recursive);
    create_directories(state / "runs/2");
  }

  void expect_refusal(const std::string& cause) {
    const auto is_refused =
        ThrowsMessage<std::runtime_error>(AllOf(HasSubstr(cause), HasSubstr("allot doctor --repair")));
    EXPECT_THAT([&] { serve_from(harness, state); }, is_refused);
    EXPECT_THAT([&] { serve_from(harness, state); }, is_refused) << "a second try";
  }

  store::Database& database() { return harness.server().scheduler().store().database(); }

  ServerHarness harness;
  fs::path state = harness.folder / "killed";
};

class ALoss : public StateOnDisk {
 protected:
  /// Jobs 4 and 5 are only in the write-ahead log.
  ALoss() {
    harness.submit({{"gpus", 1}, {"array", "1-2"}});
    kill();
  }

  void expect_way_on() {
    EXPECT_TRUE(repair(state).recovery);
    serve_from(harness, state);
    EXPECT_GT(harness.submit({{"gpus", 0}}), 5);
  }
};

TEST_F(ALoss, OfTheDatabaseIsNoticed) {
  remove(state / "allot.db");
  expect_refusal("allot.db is missing");
  expect_way_on();
  EXPECT_EQ(status(state / "allot.db").permissions(), os::owner_only);
}

TEST_F(ALoss, OfTheDatabasesContentIsNoticedAndItsLogIsLeftAlone) {
  resize_file(state / "allot.db", 0);
  expect_refusal("allot.db is empty");
  EXPECT_FALSE(is_empty(state / "allot.db-wal"));
  expect_way_on();
}

TEST_F(ALoss, OfTheWriteAheadLogIsNoticedAndWhatStillRunsGoesOn) {
  remove(state / "allot.db-wal");
  expect_refusal("jobs 4-5");
  EXPECT_THAT([&] { back_up(state, harness.folder / "backup", Logs::left_out); },
              ThrowsMessage<std::runtime_error>(HasSubstr("jobs 4-5")));
  expect_way_on();
  EXPECT_EQ(harness.job(2)["on_hold"], false);
  harness.exit(2, 0);
  EXPECT_EQ(harness.state(2), "finished");
  EXPECT_EQ(harness.job(3)["reason"], "on-hold");
}

TEST_F(ALoss, OfOneByteOfTheWriteAheadLogIsNoticed) {
  std::fstream{state / "allot.db-wal"}.seekp(100) << '\xa5';
  expect_refusal("jobs 4-5");
  expect_way_on();
}

TEST_F(ALoss, OfAChangeThatMadeNoJobIsNoticed) {
  database().empty_log();
  harness.order(3, "hold");
  kill();
  remove(state / "allot.db-wal");
  expect_refusal("has lost its latest changes, because");
}

TEST_F(ALoss, IsNotSuspectedWhateverAPowerCutLeavesOfTheUnsyncedFile) {
  const std::string older = os::read_file(state / "high-water").value();
  harness.submit({{"gpus", 1}, {"array", "1-5"}});
  kill();
  const std::string newer = os::read_file(state / "high-water").value();
  std::vector<std::string> remains{std::string(newer.size(), '\0')};
  for (std::size_t cut = 0; cut <= newer.size(); ++cut) {
    remains.insert(remains.end(), {newer.substr(0, cut), newer.substr(0, cut) + older.substr(cut),
                                   older.substr(0, cut) + newer.substr(cut)});
  }
  for (const std::string& content : remains) {
    std::ofstream{state / "high-water"} << content;
    ASSERT_EQ(find_loss(state), std::nullopt) << content;
  }
}

TEST_F(ALoss, IsNotSuspectedAfterAFirstStartThatWasCutShort) {
  const fs::path fresh = harness.folder / "fresh";
  EXPECT_TRUE(is_empty(StateFolder{fresh}.database()));
  EXPECT_NO_THROW(serve_from(harness, fresh));
}

TEST_F(StateOnDisk, ThatGoesFromUnderItsServerTakesNoJobThatWouldBeLost) {
  for (const std::string& file : {harness.database, harness.database + "-wal"}) {
    fs::rename(file, state);
    const Answered refused = harness.ask("POST", "/jobs", {{"gpus", 1}, {"command", Json::array({"true"})}});
    EXPECT_EQ(refused.status, 503);
    EXPECT_THAT(refused.error(), HasSubstr(file + " has been deleted or moved"));
    const http::Request health{.method = "GET", .target = "/healthz"};
    EXPECT_EQ(harness.offer(health)->status, http::Status::unavailable);
    fs::rename(state, file);
    EXPECT_EQ(harness.offer(health)->status, http::Status::ok);
    EXPECT_NO_THROW(harness.submit({{"gpus", 1}}));
  }
}

TEST_F(StateOnDisk, ThatIsSoundOrInUseIsNotRepaired) {
  kill();
  const Repair done = repair(state);
  EXPECT_TRUE(done.records.empty() && !done.recovery);
  const StateFolder in_use{state};
  EXPECT_THAT([&] { repair(state); }, ThrowsMessage<BadInput>(HasSubstr("stop it first")));
}

struct Harm {
  const char* name;
  const char* sql;
  const char* words;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture parameters.
class ADamagedRecord : public StateOnDisk, public testing::WithParamInterface<Harm> {};

INSTANTIATE_TEST_SUITE_P(
    Of, ADamagedRecord,
    testing::Values(Harm{"Job", "UPDATE jobs SET record = substr(record, 9) WHERE id = 2", "the record of job 2"},
                    Harm{"JobThatIsStillJson", "UPDATE jobs SET record = '{}' WHERE id = 2", "the record of job 2"},
                    Harm{"Run", "UPDATE runs SET run = replace(run, 'running', 'runnang') WHERE job = 2",
                         "the record of a run of job 2"},
                    Harm{"Command", "UPDATE commands SET command = '' WHERE id = 2", "the command of job 2"}),
    [](const auto& harm) { return harm.param.name; });

TEST_P(ADamagedRecord, NamesItsJobAndARemedyThatCostsOnlyThatJob) {
  const std::string token = harness.token_for("lin");
  harness.submit({{"gpus", 1}});
  database().execute(GetParam().sql);
  EXPECT_THAT(harness.ask("GET", "/jobs").error(),
              AllOf(HasSubstr(GetParam().words), HasSubstr("allot doctor --repair")));

  kill();
  EXPECT_THAT(repair(state).records, ElementsAre(AllOf(HasSubstr(GetParam().words), HasSubstr("fails job 2"))));
  serve_from(harness, state);
  EXPECT_THAT(harness.backend.told_to_stop, ElementsAre(RunId{2}));
  EXPECT_EQ(harness.state(1), "finished");
  EXPECT_EQ(harness.state(2), "failed");
  EXPECT_EQ(harness.job(3)["reason"], "on-hold");
  EXPECT_EQ(harness.state(4), "running");
  harness.pass(1h);
  for (const char* path : {"/jobs", "/report", "/usage", "/history"}) {
    EXPECT_EQ(harness.ask_with(token, "GET", path).status, 200) << path;
  }
  EXPECT_EQ(harness.submit({{"gpus", 1}}), 5);
}

TEST_F(StateOnDisk, KeepsWhatItKnowsOfAnEndedJobWhoseRecordIsDamaged) {
  const Json before = harness.job(1);
  database().execute("UPDATE jobs SET record = 'x' WHERE id = 1");
  database().execute("REPLACE INTO documents VALUES ('clock', 'x'), ('orders', 'x')");
  kill();
  EXPECT_THAT([&] { serve_from(harness, state); }, ThrowsMessage<store::DamageError>(HasSubstr("allot doctor")));
  EXPECT_THAT(repair(state).records, ElementsAre(HasSubstr("'clock'"), HasSubstr("'orders'"), HasSubstr("job 1")));
  serve_from(harness, state);
  for (const char* key : {"state", "team", "user", "gpus", "ended", "command", "runs"}) {
    EXPECT_EQ(harness.job(1)[key], before[key]) << key;
  }
  EXPECT_EQ(harness.state(2), "running");
}

}  // namespace
}  // namespace allot::server
