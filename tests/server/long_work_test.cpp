// Work that would hold up the server's thread is done in slices, or on other threads.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::StartsWith;

constexpr int three_slices = 2 * BulkChange::slice_size + 50;

class LongWork : public testing::Test {
 protected:
  static http::Request post(const std::string& path, const Json& body = Json::object()) {
    return {"POST", "/api/v1" + path, "Bearer secret", body.dump(), {{"idempotency-key", "once"}}};
  }
  static Json sweep(int size) { return {{"gpus", 8}, {"command", {"true"}}, {"array", fmt::format("1-{}", size)}}; }

  /// The server takes no turn after it.
  Answer ask_once(const http::Request& request) { return harness.server().api().change(std::array{&request}).front(); }
  int count(const std::string& query) { return harness.get("/job-rows?" + query).at("total"); }
  static std::vector<int> ids_in(const Json& page) {
    std::vector<int> ids;
    for (const Json& job : page.at("jobs")) ids.push_back(job.at("id"));
    return ids;
  }
  Store& store() { return harness.server().scheduler().store(); }

  ServerHarness harness;
};

TEST_F(LongWork, ALargeArrayIsAnsweredOnceAllOfItIsStored) {
  const http::Request array = post("/jobs", sweep(three_slices));
  EXPECT_FALSE(ask_once(array));
  EXPECT_LT(store().job_ids({}).size(), three_slices);
  EXPECT_EQ(harness.get("/jobs/1")["state"], "waiting");

  // It would take one of the array's ids.
  http::Request single = post("/jobs", {{"gpus", 1}, {"command", {"true"}}});
  single.headers.clear();
  EXPECT_FALSE(ask_once(single));

  EXPECT_EQ(Json::parse(harness.offer(array)->body)["state"], "running");
  EXPECT_EQ(Json::parse(harness.offer(single)->body)["id"], three_slices + 1);
  EXPECT_EQ(harness.job(three_slices)["label"], fmt::format("1_{}", three_slices));
  EXPECT_EQ(harness.get("/audit?action=job.submit")["entries"].size(), 2);
}

TEST_F(LongWork, ACrashLeavesNoArrayHalfSubmitted) {
  EXPECT_FALSE(ask_once(post("/jobs", sweep(three_slices))));
  harness.restart();
  EXPECT_EQ(store().job_ids({.array = JobId{1}}).size(), three_slices);
  EXPECT_EQ(Json::parse(harness.offer(post("/jobs", sweep(three_slices)))->body)["id"], 1);
  EXPECT_EQ(count(""), three_slices);
}

TEST_F(LongWork, AnArrayEndsWholeIfItsDependencyFailsBetweenSlices) {
  Json array = sweep(three_slices);
  array["after"] = {harness.submit({{"gpus", 1}})};
  EXPECT_FALSE(ask_once(post("/jobs", array)));
  harness.exit(1, 3);
  EXPECT_EQ(count("state=cancelled"), three_slices);
}

TEST_F(LongWork, ACrashStartsNoJobWhoseDependencyHasFailed) {
  Json array = sweep(three_slices);
  array["after"] = {harness.submit({{"gpus", 1}})};
  harness.submit(array);
  harness.exit_unseen(1, 3);
  harness.server().advance();
  EXPECT_GT(count("state=waiting"), 0);
  harness.restart();
  EXPECT_EQ(count("state=cancelled"), three_slices);
  EXPECT_EQ(harness.job(three_slices)["message"], "it depends on job 1, which has failed");
}

TEST_F(LongWork, NoJobStartsInThePlaceOfOneThatIsCancelledWithIt) {
  harness.submit(sweep(three_slices));
  EXPECT_FALSE(ask_once(post("/jobs/1/cancel")));
  harness.exit_unseen(1, 143);
  harness.restart();
  EXPECT_EQ(count("state=cancelled"), three_slices);
  EXPECT_EQ(harness.backend.launches.size(), 1);
}

TEST_F(LongWork, EachChangeReachesAllOfALargeArray) {
  harness.submit(sweep(three_slices));
  EXPECT_EQ(harness.order(1, "hold").body["changed"].size(), three_slices - 1);
  EXPECT_EQ(count("on_hold=true"), three_slices - 1);
  harness.order(1, "priority", {{"priority", -3}});
  EXPECT_EQ(harness.job(three_slices)["priority"], -3);
  harness.order(1, "release");
  EXPECT_EQ(count("on_hold=false"), three_slices - 1);
  for (const int job : {2, three_slices}) EXPECT_EQ(store().job(JobId{job})->job.ready_since, harness.now);
  const Json cancelled = harness.order(1, "cancel").body["changed"];
  EXPECT_EQ(cancelled.front()["state"], "stopping");
  EXPECT_EQ(cancelled.back()["state"], "cancelled");
}

TEST_F(LongWork, NothingStartsUntilAllOfAManagersJobsAreKnown) {
  FakeManager& manager = harness.backend.managed.emplace();
  for (int id = 1; id <= three_slices; ++id) {
    const std::string name = std::to_string(id);
    manager.jobs[name] = {.id = name, .submitted = harness.now, .request = {.user = "lin", .resources = {8_gpus}}};
  }
  manager.jobs.at(std::to_string(three_slices)).running = {.start = harness.now, .parts = {{"gpu-1", {8_gpus}}}};
  harness.restart();
  EXPECT_THAT(ids_in(harness.get("/jobs?state=running,stopping")), ElementsAre(three_slices));
  EXPECT_EQ(count("state=waiting"), three_slices - 1);
}

TEST_F(LongWork, TheFutureIsPlayedOnAnotherThread) {
  harness.submit(sweep(2));
  const http::Request why{"GET", "/api/v1/jobs/2/why", "Bearer secret"};
  EXPECT_FALSE(harness.server().api().read(why));
  EXPECT_TRUE(Json::parse(harness.offer(why)->body).contains("estimate"));

  const http::Request trial = post("/jobs", {{"gpus", 1}, {"command", {"true"}}, {"dry_run", true}});
  EXPECT_FALSE(ask_once(trial));
  EXPECT_EQ(Json::parse(harness.offer(trial)->body)["starts_now"], false);
}

TEST_F(LongWork, AQuickWhyGivesOnlyTheReasonOnceTheQueueIsLong) {
  harness.submit(sweep(2));
  EXPECT_EQ(harness.get("/jobs/2/why?quick=true"), harness.get("/jobs/2/why"));
  harness.submit(sweep(2000));
  const Json brief = harness.get("/jobs/2/why?quick=true");
  EXPECT_EQ(brief["reason"], harness.job(2)["reason"]);
  EXPECT_THAT(brief["text"].get<std::string>(), StartsWith("It waits because "));
  EXPECT_FALSE(brief.contains("estimate"));
}

TEST_F(LongWork, AListCanLeaveOutAllButTheLastJobsToEnd) {
  for (int job = 1; job <= 6; ++job) harness.submit({{"gpus", 1}, {"name", job == 4 ? "other" : "ours"}});
  for (const int job : {5, 1, 3, 4}) {
    harness.pass(1min);
    harness.exit(job, 0);
  }
  const Json page = harness.get("/jobs?last_ended=2&name=ours&limit=3");
  EXPECT_THAT(ids_in(page), ElementsAre(1, 2, 3));
  EXPECT_EQ(page["ended_earlier"], 1);
  EXPECT_THAT(ids_in(harness.get("/jobs?last_ended=2&name=ours&after=3")), ElementsAre(6));
}

TEST_F(LongWork, ChangesThatThereWasNoTimeForAreLeftForTheNextWrite) {
  const http::Request first = post("/jobs", sweep(1));
  const http::Request second = post("/jobs/1/cancel");
  EXPECT_EQ(harness.server().api().change(std::array{&first, &second}, std::chrono::steady_clock::now()).size(), 1);
  EXPECT_EQ(harness.state(1), "running");
}

TEST_F(LongWork, AnOrderReadsNoWaitingJobAgain) {
  harness.restart("version: 1\nteams: {a: {budget: {gpu_hours: 10, per: month}}}");
  harness.submit(sweep(3));
  store().database().execute("UPDATE jobs SET record = 'unreadable' WHERE id = 3");
  EXPECT_EQ(harness.ask("POST", "/top-ups", {{"team", "a"}, {"gpu_hours", 5}}).body["budget"]["gpu_hours"], 15);
  EXPECT_EQ(harness.ask("POST", "/reservations", {{"name", "r"}, {"team", "a"}, {"gpus", 8}}).status, 201);
  EXPECT_EQ(harness.ask("POST", "/nodes/gpu-1/drain").body["state"], "draining");
}

}  // namespace
}  // namespace allot::server
