#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Json> each(const Json& items, const char* key) {
  std::vector<Json> values;
  for (const Json& item : items) values.push_back(item.at(key));
  return values;
}

TEST(ClusterMap, TellsGuaranteedFromBorrowedAndBestEffortWithoutReadings) {
  ServerHarness harness{"teams: {lab: {guarantee: 4, teams: {a: {guarantee: 2}}}, b: {}}"};
  harness.backend.taken = {1_gpus};
  harness.submit({{"team", "lab/a"}, {"gpus", 2}});
  harness.pass(1s);
  harness.submit({{"team", "lab/a"}, {"gpus", 1}});
  harness.submit({{"team", "b"}, {"gpus", 2}, {"tier", "best-effort"}});
  harness.submit({{"team", "b"}, {"gpus", 8}});
  const Json cluster = harness.get("/cluster");
  EXPECT_THAT(each(cluster["jobs"], "standing"), ElementsAre("guaranteed", "borrowed", "best-effort"));
  const Json gpus = cluster["nodes"][0]["gpus"];
  EXPECT_THAT(each(gpus, "job"), ElementsAre(1, 1, 2, 3, 3, nullptr, nullptr, nullptr));
  EXPECT_THAT(each(gpus, "state"), ElementsAre("held", "held", "held", "held", "held", "foreign", "free", "free"));
  EXPECT_THAT(each(gpus, "idle"), testing::Each(Json{}));
  EXPECT_EQ(cluster["waiting_gpus"], 8);

  harness.ask("POST", "/nodes/gpu-1/drain");
  EXPECT_EQ(harness.get("/cluster")["nodes"][0]["gpus"][7]["cause"], "its node is draining");
}

TEST(ClusterMap, CountsARunInItsTeamsReservationAsGuaranteed) {
  ServerHarness harness{
      "teams: {a: {}}\nreservations: [{name: launch, team: a, nodes: [gpu-1], from: 0, until: 2040-01-01}]"};
  harness.submit({{"gpus", 2}});
  EXPECT_THAT(each(harness.get("/cluster")["jobs"], "standing"), ElementsAre("guaranteed"));
}

TEST(ClusterMap, HasEachGpuInItsPlaceWithItsReading) {
  ServerHarness harness;
  harness.submit({{"gpus", 3}});
  harness.backend.statuses.resize(8, {.node = "gpu-1"});
  harness.backend.statuses[1] = {.node = "gpu-1", .state = GpuState::failed, .cause = "Xid 79"};
  harness.backend.statuses[2] = {.node = "gpu-1", .run = RunId{1}, .reading = {.activity = 0.9}};
  harness.backend.statuses[4] = {.node = "gpu-1", .run = RunId{1}, .reading = {.activity = 0}};
  harness.backend.statuses[5] = {.node = "gpu-1", .run = RunId{1}};
  const Json gpus = harness.get("/cluster")["nodes"][0]["gpus"];
  EXPECT_THAT(each(gpus, "state"), ElementsAre("free", "out", "held", "free", "held", "held", "free", "free"));
  EXPECT_THAT(each(gpus, "idle"), ElementsAre(nullptr, nullptr, false, nullptr, true, nullptr, nullptr, nullptr));
}

/// Job 1 runs, and 2 to 7 wait. No job has finished yet, so estimates go by the time limits.
void crowd(ServerHarness& harness) {
  harness.submit({{"team", "a"}, {"gpus", 8}, {"time_limit", "2h"}});
  harness.pass(1min);
  harness.submit({{"team", "a"}, {"gpus", 8}, {"time_limit", "2h"}, {"name", "Sweep"}, {"array", "0-2"}});
  harness.submit({{"team", "a"}, {"gpus", 4}, {"on_hold", true}});
  harness.submit({{"team", "a"}, {"gpus", 8}, {"time_limit", "2h"}, {"priority", 5}});
  harness.submit({{"team", "ab"}, {"gpus", 2}, {"time_limit", "2h"}});
}

constexpr const char* a_and_ab = "teams: {a: {}, ab: {guarantee: 4}}";

TEST(TheLine, IsInOrderAndSaysOfEachJobWhatWhyDoes) {
  ServerHarness harness{a_and_ab};
  crowd(harness);
  const Json jobs = harness.get("/line")["jobs"];
  EXPECT_THAT(each(jobs, "id"), ElementsAre(7, 6, 2, 3, 4, 5));
  EXPECT_THAT(each(jobs, "place"), ElementsAre(1, 2, 3, 4, 5, nullptr));
  EXPECT_NE(jobs[4]["estimate"], nullptr);
  for (const Json& job : jobs) {
    const Json why = harness.get("/jobs/" + job["id"].dump() + "/why");
    EXPECT_EQ(job["reason"], why["reason"]);
    EXPECT_THAT(why["text"].get<std::string>(), HasSubstr(job["message"].get<std::string>()));
    EXPECT_EQ(job["estimate"], why["estimate"]) << job["id"];
  }
}

TEST(TheQueue, IsFilteredAndPagedAndFollowsChanges) {
  ServerHarness harness{a_and_ab};
  crowd(harness);
  const Json part = harness.get("/line?team=a&offset=1&limit=2");
  EXPECT_THAT(each(part["jobs"], "place"), ElementsAre(3, 4));
  EXPECT_EQ(part["total"], 5);
  EXPECT_EQ(part["gpus"], 36);
  EXPECT_THAT(each(harness.get("/line?search=sWE")["jobs"], "id"), ElementsAre(2, 3, 4));
  EXPECT_THAT(each(harness.get("/line?search=6")["jobs"], "id"), ElementsAre(6));
  for (const std::string query : {"pool=other", "user=lin", "search=%25", "offset=6"}) {
    EXPECT_THAT(harness.get("/line?" + query)["jobs"], IsEmpty()) << query;
  }
  EXPECT_THAT(harness.ask("GET", "/line?limit=201").error(), HasSubstr("limit"));

  harness.order(4, "priority", {{"priority", 9}});
  harness.exit(1, 0);
  EXPECT_THAT(each(harness.get("/line")["jobs"], "id"), ElementsAre(4, 6, 2, 3, 5));
}

TEST(JobRows, ComeNewestFirst) {
  ServerHarness harness{a_and_ab};
  crowd(harness);
  harness.exit(1, 3);
  const Json part = harness.get("/job-rows?team=a&offset=1&limit=2");
  EXPECT_THAT(each(part["jobs"], "id"), ElementsAre(5, 4));
  EXPECT_EQ(part["total"], 6);
  const Json failed = harness.get("/job-rows?state=failed")["jobs"];
  EXPECT_THAT(each(failed, "exit_code"), ElementsAre(3));
  EXPECT_THAT(each(failed, "start"), ElementsAre(1'800'000'000));
  EXPECT_THAT(each(harness.get("/job-rows?state=running")["jobs"], "id"), ElementsAre(7));
}

TEST(JobRows, AreFoundByLabelByHoldAndByNameInAnyCase) {
  ServerHarness harness;
  harness.submit({{"gpus", 8}, {"name", "a*b[1]"}, {"array", "2-4"}});
  harness.submit({{"gpus", 1}, {"name", "Übung ΔΕΛΤΑ"}, {"on_hold", true}});
  const auto found = [&](const std::string& query) { return each(harness.get("/job-rows?" + query)["jobs"], "id"); };
  EXPECT_THAT(found("search=1_3"), ElementsAre(2));
  EXPECT_THAT(found("search=1_9"), IsEmpty());
  for (const std::string text : {"übung", "ÜBUNG", "δελτα"}) EXPECT_THAT(found("search=" + text), ElementsAre(4));
  EXPECT_THAT(found("search=A*B[1]"), ElementsAre(3, 2, 1));
  for (const std::string text : {"a%3Fb", "**", "[a]", "%FF"}) EXPECT_THAT(found("search=" + text), IsEmpty()) << text;
  EXPECT_THAT(found("on_hold=true"), ElementsAre(4));
  EXPECT_THAT(found("on_hold=false&offset=1"), ElementsAre(2));
  EXPECT_THAT(found("on_hold=false&state=running"), IsEmpty());
}

TEST(Changes, AreAwaitedWhetherTheSchedulerOrAPersonMakesThem) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  const auto ends_the_wait = [&](const auto& act) {
    const http::Request wait{"GET", "/api/v1/changes?wait=30&after=" + harness.get("/changes")["version"].dump(),
                             "Bearer secret"};
    act();
    return harness.offer(wait).has_value();
  };
  EXPECT_FALSE(ends_the_wait([&] { harness.pass(1min); }));
  EXPECT_TRUE(ends_the_wait([&] { harness.exit(1, 0); }));
  EXPECT_TRUE(ends_the_wait([&] { harness.ask("POST", "/nodes/gpu-1/drain"); }));
}

TEST(Plans, HaveWhatRunsAndWhatIsToStart) {
  ServerHarness harness{"pools: {default: {planned: true}}\nteams: {a: {}}"};
  for (int job = 0; job < 2; ++job) harness.submit({{"gpus", 8}, {"time_limit", "20m"}});
  const Json plan = harness.get("/plans")["pools"][0];
  EXPECT_EQ(plan["followed"], true);
  EXPECT_THAT(each(plan["jobs"], "running"), ElementsAre(true, false));
  EXPECT_EQ(plan["jobs"][0]["end"], 1'800'001'200);
  EXPECT_GE(plan["jobs"][1]["start"], plan["jobs"][0]["end"]);
  EXPECT_EQ(plan["left_out"], 0);
  EXPECT_EQ(harness.get("/line")["jobs"][0]["estimate"]["start"], plan["jobs"][1]["start"]);
}

TEST(Plans, HaveNoForecastBeforeTheFirstDemand) {
  ServerHarness harness{
      "teams: {a: {services: {chat: {gpus: 1, per_replica: 10, replicas: {max: 8}, command: [s], user: ada}}}}"};
  EXPECT_THAT(harness.get("/plans")["services"][0]["ahead"], IsEmpty());
  harness.ask("POST", "/services/chat/demand", {{"demand", 30}});
  const Json chat = harness.get("/plans")["services"][0];
  EXPECT_THAT(each(chat["past"], "demand"), ElementsAre(30));
  EXPECT_EQ(chat["ahead"].size(), 96);
  EXPECT_NEAR(chat["ahead"][0]["expected"].get<double>(), 30, 0.01);
  EXPECT_GE(chat["ahead"][0]["replicas"], 3);
}

TEST(PolicyWords, SayEachTeamsRules) {
  ServerHarness harness{R"(
tiers: [urgent]
classes: {interactive: {idle_timeout: 30m}}
teams:
  lab:
    share: 3
    guarantee: 50%
    managers: [ada, lin, max]
    teams:
      a: {limit: [{gpus: 1, days: mon-fri}], tiers: {urgent: {gpus: 1}}}
  b: {budget: {gpu_hours: 100, per: week}}
)"};
  const Json words = harness.get("/policy/words");
  EXPECT_THAT(words["teams"][0]["sentences"],
              ElementsAre("It is guaranteed 50% of the pool.",
                          "It may have to wait for a protected run that has borrowed its GPUs.",
                          "When all want more than their guarantees, it gets 75% of the GPU time beyond them.",
                          "It is managed by ada, lin and max."));
  EXPECT_THAT(words["teams"][1]["sentences"],
              ElementsAre("It uses at most these GPUs: 1 mon-fri.", "It may use the tier urgent, for up to 1 GPU."));
  EXPECT_THAT(words["teams"][2]["sentences"], Contains("Its budget is 100 GPU-hours per week, then best-effort."));
  EXPECT_THAT(words["sections"][1]["sentences"],
              Contains("By default, interactive jobs are ended once their GPUs have idled for 30m and are not resumed "
                       "after a stop."));
  EXPECT_THAT(words["tiers"], ElementsAre("urgent", "normal", "best-effort"));
}

TEST(PolicyWords, PromiseAGuaranteeBackOnlyWhereNoProtectedRunCanBorrowIt) {
  ServerHarness harness{R"(
contract: {max_loss: 20m}
teams:
  a: {guarantee: 4, lend: {gpus: 1, only_stoppable: true}}
  b: {guarantee: 2, lend: {gpus: 0}, contract: {max_loss: unlimited}}
)"};
  const Json words = harness.get("/policy/words");
  EXPECT_THAT(words["sections"][2]["sentences"][0].get<std::string>(), HasSubstr("more than 20m of a run's work"));
  EXPECT_THAT(words["teams"][0]["sentences"], Contains("Other teams may borrow at most 1 GPU of that."));
  EXPECT_THAT(words["teams"][0]["sentences"].dump(), HasSubstr("always gets its GPUs back"));
  EXPECT_THAT(words["teams"][1]["sentences"], Contains("It lends none of that to other teams."));
  EXPECT_THAT(words["teams"][1]["sentences"], Contains("A preemption may destroy all of the work of one of its runs."));

  ServerHarness strict{"contract: {max_loss: unlimited}\nteams: {a: {guarantee: 4}}"};
  EXPECT_THAT(strict.get("/policy/words")["teams"][0]["sentences"], ElementsAre("It is guaranteed 4 GPUs."));
}

TEST(PolicyWords, SayThePrices) {
  const auto said_of = [](const std::string& prices) {
    ServerHarness harness{"teams: {a: {}}\nprices: " + prices};
    return harness.get("/policy/words")["sections"][3]["sentences"];
  };
  EXPECT_THAT(said_of("{default: 2.37, charged: [{price: 1.2, days: sat-sun}], best_effort: 0.3}"),
              ElementsAre("Money is in USD.", "A charged GPU-hour costs 1.2 sat-sun, else 2.37.",
                          "A best-effort GPU-hour costs 0.3."));
  EXPECT_THAT(said_of("{currency: EUR, monthly_cost: 9000}"),
              ElementsAre("Money is in EUR.",
                          "Teams pay by the GPU-hours that they are allocated, out of a monthly cost of 9000.",
                          "Best-effort jobs are free."));
}

}  // namespace
}  // namespace allot::server
