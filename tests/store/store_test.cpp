#include "store/store.hpp"

#include <gmock/gmock.h>

#include "formats/scratch_folder.hpp"
#include "store/encoding.hpp"
#include "store/schema.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr Time noon{1'800'000'000'123ms};

Run run_with_everything(JobId job) {
  return {.id = RunId{7},
          .job = job,
          .attempt = 3,
          .team = "research/nlp",
          .user = "ada",
          .pool = "h100",
          .parts = {{"h-1", {8_gpus, 500, 1 << 20}}, {"h-2", {2_gpus}}},
          .tier = "urgent",
          .express = true,
          .min_runtime = 15min,
          .debts = {.since = noon - 1s, .held_by_user = {{"lin", 4_gpus}}, .backfills = {JobId{9}}},
          .start = noon,
          .stop = noon + 1h,
          .end = noon + 61min,
          .best_effort_since = noon + 30min,
          .outcome = Outcome::reclaimed,
          .gave_way = GaveWay{.to = JobId{9}, .rule = PreemptionRule::guarantee}};
}

class Stored : public testing::Test {
 protected:
  JobId add(JobRequest request, JobState state = JobState::waiting, std::optional<Time> ended = {}) {
    const JobId id = store->next_job_id();
    store->put(JobRecord{
        .job = {.id = id, .request = std::move(request)}, .command = store->add({}), .state = state, .ended = ended});
    return id;
  }

  [[nodiscard]] std::vector<JobId> ids(const JobFilter& filter) const {
    std::vector<JobId> found;
    for (const JobRecord& record : store->jobs(filter)) found.push_back(record.job.id);
    return found;
  }

  void restart() { store.emplace(folder / "allot.db"); }

  ScratchFolder folder;
  std::optional<Store> store{folder / "allot.db"};
};

TEST_F(Stored, AJobComesBackExactlyAfterARestart) {
  const JobCommand command{.arguments = {"python", "träin.py", "", "a\nb"},
                           .directory = "/home/ada",
                           .environment = {{"SEED", "1"}},
                           .input = Input::terminal,
                           .terminal = {50, 132}};
  const JobRequest request{.name = "sweep",
                           .team = "research/nlp",
                           .user = "ada",
                           .project = "moe",
                           .resources = {16_gpus, 1500, 1 << 30},
                           .nodes = 2,
                           .job_class = WorkloadClass::batch,
                           .tier = "urgent",
                           .priority = -3,
                           .min_runtime = 1500ms,
                           .time_limit = 2h,
                           .grace = 9s,
                           .deadline = noon,
                           .resumable = false,
                           .preemptible = true,
                           .checkpoints = false,
                           .pools = {"a", "b"},
                           .gpu_models = {"H100"},
                           .gpu_memory = 80,
                           .data = "clinical",
                           .after = {JobId{1}, JobId{2}},
                           .array = ArrayMember{.array = JobId{3}, .index = 4, .max_running = 2}};
  const JobRecord record{.job = {JobId{5}, noon, request, {1500ms, 9s, 2h, 30min, false, false}, true},
                         .command = store->add(command),
                         .retries = 2,
                         .retries_used = 1,
                         .state = JobState::failed,
                         .ended = noon + 1h,
                         .exit_code = 3,
                         .message = "why"};
  store->put(record);
  restart();
  EXPECT_TRUE(store->job(JobId{5}) == record);
  EXPECT_TRUE(store->command(record.command) == command);
  EXPECT_EQ(store->next_job_id(), JobId{6});
}

TEST_F(Stored, RunsAndClaimsComeBackExactly) {
  const allot::Run run = run_with_everything(add({}));
  const std::vector<Claim> claims{{.run = run, .victims = {RunId{3}, RunId{4}}, .due = noon}};
  store->put(run, 143);
  store->put(claims);
  restart();
  const std::vector<RunRecord> runs = store->runs_of(run.job);
  ASSERT_EQ(runs.size(), 1);
  EXPECT_TRUE(runs[0].run == run);
  EXPECT_EQ(runs[0].exit_code, 143);
  EXPECT_TRUE(store->claims() == claims);
  EXPECT_EQ(store->last_run_id(), run.id);
}

TEST_F(Stored, OrdersKeepTheirCalendarsAndOpenEnds) {
  const Window weekends{.from = noon, .days = 0b110'0000, .opens = 22h, .closes = 6h};
  const Outage drain{.nodes = {"h-1"}, .from = noon};
  store->put(
      Orders{.outages = {drain},
             .reservations = {{.name = "launch", .team = "a", .nodes = {"h-2"}, .when = weekends, .lend = false}},
             .top_ups = {{"a", 100h, noon}}});
  restart();
  const Orders orders = store->orders();
  EXPECT_TRUE(orders.outages.at(0) == drain);
  EXPECT_TRUE(orders.reservations.at(0).when == weekends);
  EXPECT_FALSE(orders.reservations.at(0).lend);
  EXPECT_EQ(orders.top_ups.at(0).amount, 100h);
}

TEST_F(Stored, ATransactionThatFailsLeavesNothing) {
  const auto fail_midway = [&] {
    add({});
    throw std::runtime_error{"disk full"};
  };
  EXPECT_THROW(store->transaction(fail_midway), std::runtime_error);
  EXPECT_THAT(ids({}), IsEmpty());
  store->transaction([&] { add({}); });
  EXPECT_THAT(ids({}), ElementsAre(JobId{1}));
}

TEST_F(Stored, FiltersPickJobs) {
  const JobId old = add({.name = "sweep-1", .team = "research/nlp", .user = "ada"}, JobState::finished, noon - 1h);
  const JobId fresh = add({.name = "sweep-2", .team = "research", .user = "lin"}, JobState::stopped, noon + 1h);
  const JobId live = add({.name = "eval", .team = "research-ops", .user = "ada"}, JobState::stopping);
  EXPECT_THAT(ids({.team = "research"}), ElementsAre(old, fresh));
  EXPECT_THAT(ids({.user = "ada"}), ElementsAre(old, live));
  EXPECT_THAT(ids({.name = "sweep-*"}), ElementsAre(old, fresh));
  EXPECT_THAT(ids({.states = {JobState::finished, JobState::stopping}}), ElementsAre(old, live));
  EXPECT_THAT(ids({.since = noon}), ElementsAre(fresh, live));
  EXPECT_THAT(ids({.since = never}), ElementsAre(live));
  EXPECT_THAT(ids({.after = old, .limit = 1}), ElementsAre(fresh));
}

TEST_F(Stored, OldRunsCountOnlyWhileTheirJobGoesOn) {
  const JobId done = add({}, JobState::finished, noon);
  const JobId resumed = add({}, JobState::running);
  store->put(allot::Run{.id = RunId{1}, .job = done, .end = noon - 1h});
  store->put(allot::Run{.id = RunId{2}, .job = resumed, .end = noon - 1h});
  store->put(allot::Run{.id = RunId{3}, .job = done, .end = noon});
  store->put(allot::Run{.id = RunId{4}, .job = resumed});
  std::vector<RunId> counted;
  for (const allot::Run& run : store->runs_that_count(noon)) counted.push_back(run.id);
  EXPECT_THAT(counted, ElementsAre(RunId{2}, RunId{3}, RunId{4}));
  EXPECT_EQ(store->open_runs().size(), 1);
}

TEST(Encoding, AnyTextComesBackAndBytesThatAreNoTextAreMarked) {
  const std::string odd{"\"\\,\n\0\x7f é", 9};
  const JobCommand command{.arguments = {"", odd, "]"}, .directory = ",", .environment = {{odd, ""}, {"A", odd}}};
  EXPECT_EQ(store::decode<JobCommand>(store::encode(command)), command);
  EXPECT_EQ(store::decode<JobCommand>(store::encode(JobCommand{.directory = "a\xff"})).directory, "a\uFFFD");
}

// A service's revision is a digest of this text, so another spelling would replace every replica at an upgrade.
TEST(Encoding, ACommandKeepsItsSpelling) {
  const JobCommand command{.arguments = {"\"\\/\b\f\n\r\t\x1f\x7f", "é", "caf\xe9s\xe9"},
                           .environment = {{"A\xff", "1"}}};
  EXPECT_EQ(
      store::encode(command),
      R"({"arguments":["\"\\/\b\f\n\r\t\u001f)"
      "\x7f\",\"é\",\"caf\uFFFDs\uFFFD\"],\"directory\":\"\",\"environment\":{\"A\uFFFD\":\"1\"},"
      R"("input":"none","rows":24,"columns":80,"image":"","checkpoint_dir":"","output":"","logs_terminal":false})");
}

template <typename T>
void expect_same_text_again(const std::string& stored) {
  EXPECT_EQ(store::encode(store::decode<T>(stored)), stored);
}

TEST(Encoding, ReadsAllOfWhatWasStoredBefore) {
  expect_same_text_again<Orders>(
      R"({"outages":[{"nodes":["h-1"],"kind":"maintenance","from":-5,"until":1800000000123}],)"
      R"("reservations":[{"name":"r","team":"a","gpus":300,"pool":"p",)"
      R"("when":{"from":1,"until":2,"days":96,"opens_minute":1320,"closes_minute":360},"lend":false}],)"
      R"("top_ups":[{"team":"a","amount":72000000,"at":3}],)"
      R"("exceptions":[{"request":4,"kind":"guarantee","team":"a","given_by":"b","pool":"p","gpus":8,"gpu_time":5,)"
      R"("tier":"","nodes":["h-2"],"from":6,"until":7}]})");
  expect_same_text_again<std::vector<Node>>(
      R"([{"name":"h-1","capacity":{"gpus":8,"millicpus":9223372036854775807,"memory":1099511627776,"pods":110},)"
      R"("pool":"p","model":"H100","rack":"r1","gpu_memory":85899345920,"data":["clinical"]}])");
  EXPECT_THAT(store::decode<std::vector<Earmark>>(R"([{"job":1000,"pool":"p","until":9,"by_guarantee":true}])"),
              ElementsAre(Earmark{.job = JobId{1000}, .pool = "p", .until = Time{9ms}, .by_guarantee = true}));

  const auto record = store::decode<JobRecord>(
      R"({"exit_code":null,"job":{"request":{"checkpoints":true,"choice":{"tolerations":[{"key":"k","value":""}],)"
      R"("rules":[{"source":"s","alternatives":[[],[{"label":"l","comparison":"not-in","values":["v"]}]]}]}}}})");
  const NodeChoice choice{.rules = {{"s", {{}, {{"l", Comparison::not_in, {"v"}}}}}},
                          .tolerations = {{.key = "k", .value = ""}}};
  EXPECT_TRUE(record == (JobRecord{.job = {.request = {.choice = choice}}}));
  EXPECT_TRUE(store::decode<JobRecord>(store::encode(record)) == record);
}

TEST(Encoding, DamageIsNamed) {
  for (const char* text : {"", "{\"id\":", R"({"id":"7"})", "[]", R"({"parts":[7]})", R"({"attempt":1.5})"}) {
    EXPECT_THAT([&] { store::decode<allot::Run>(text); }, ThrowsMessage<store::StoreError>(HasSubstr("is damaged")));
  }
}

TEST(Encoding, AKeyThatWasNotStoredKeepsItsDefault) {
  const auto record = store::decode<JobRecord>(R"({"job": {"id": 4, "request": {"team": "a"}}})");
  EXPECT_EQ(record.job.request.team, "a");
  EXPECT_EQ(record.job.request.tier, "normal");
}

class Schema : public testing::Test {
 protected:
  ScratchFolder folder;
  store::Database database{folder / "allot.db"};
  std::vector<std::string_view> scripts{"CREATE TABLE t (a); INSERT INTO t VALUES (1)"};
};

TEST_F(Schema, RunsOnlyTheMigrationsThatAreNew) {
  store::migrate(database, scripts);
  scripts.emplace_back("UPDATE t SET a = a + 10");
  store::migrate(database, scripts);
  store::migrate(database, scripts);
  EXPECT_EQ(database.integer("SELECT sum(a) FROM t"), 11);
}

TEST_F(Schema, AMigrationThatFailsLeavesTheOldVersion) {
  store::migrate(database, scripts);
  scripts.emplace_back("UPDATE t SET a = 2; UPDATE missing SET a = 2");
  EXPECT_THROW(store::migrate(database, scripts), store::StoreError);
  EXPECT_EQ(database.integer("SELECT a FROM t"), 1);
  EXPECT_EQ(database.integer("PRAGMA user_version"), store::first_version);
}

TEST_F(Schema, ADatabaseFromANewerAllotIsRefused) {
  database.execute_script("PRAGMA user_version = 1000");
  EXPECT_THAT([&] { Store{folder / "allot.db"}; }, ThrowsMessage<store::StoreError>(HasSubstr("newer allot")));
}

TEST_F(Schema, ADatabaseFromBeforeTheFirstReleaseIsRefusedAndLeftAsItIs) {
  database.execute_script("PRAGMA user_version = 10");
  EXPECT_THAT([&] { Store{folder / "allot.db"}; },
              ThrowsMessage<store::StoreError>(HasSubstr("at version 10, and this allot knows versions 11 to")));
  EXPECT_EQ(database.integer("SELECT count(*) FROM sqlite_master"), 0);
}

TEST(StoredGpus, AreExactAndAWholeNumberIsAsTheFirstReleaseHadIt) {
  for (int hundredths = 0; hundredths <= 1000; ++hundredths) {
    const allot::Run run{.parts = {{.node = "h-1", .resources = {Gpus::of_hundredths(hundredths)}, .gpu = 3}}};
    EXPECT_EQ(store::decode<allot::Run>(store::encode(run)), run);
  }
  EXPECT_THAT(store::encode(run_with_everything(JobId{1})), HasSubstr(R"("gpus":8,)"));
  EXPECT_EQ(store::decode<allot::Run>(R"({"parts": [{"resources": {"gpus": 8}}]})").gpus(), 8_gpus);
}

TEST(StoredTopologyAndNamedResources, ComeBackExactly) {
  const Resources resources{.gpus = 8_gpus, .named = NamedAmounts{{{"rdma", 2}, {"scratch", (Bytes{1} << 55) + 1}}}};
  const JobRequest request{.resources = resources, .segment = 2, .within = "block", .within_for = 30min};
  EXPECT_EQ(store::decode<JobRecord>(store::encode(JobRecord{.job = {.request = request}})).job.request, request);
  const std::vector<Node> nodes{{.name = "n", .capacity = resources, .rack = "r1", .domains = {{"block", "b1"}}}};
  EXPECT_EQ(store::decode<std::vector<Node>>(store::encode(nodes)), nodes);
}

}  // namespace
}  // namespace allot
