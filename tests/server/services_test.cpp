#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backends/eventually.hpp"
#include "server/receiver.hpp"
#include "server/server_harness.hpp"
#include "server/services/demand_query.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string policy_with(const std::string& service = "command: [serve], user: ada") {
  return fmt::format(R"(
administrators: [admin]
teams:
  batch: {{}}
  product:
    guarantee: 8
    services:
      chat: {{gpus: 1, replicas: {{max: 6}}, per_replica: 10, warm_up: 1m, {}}}
)",
                     service);
}

Json chat(ServerHarness& harness) { return harness.get("/services")["services"][0]; }
Answered give_demand(ServerHarness& harness, const Json& demand) {
  return harness.ask("POST", "/services/chat/demand", {{"demand", demand}});
}

std::vector<std::string> launched(const ServerHarness& harness, const char* variable) {
  std::vector<std::string> values;
  values.reserve(harness.backend.launches.size());
  for (const Launch& launch : harness.backend.launches) values.push_back(launch.command.environment.at(variable));
  return values;
}

TEST(Service, StartsReplicasForItsDemandAndKeepsThemThroughARestartAndSilence) {
  ServerHarness harness{policy_with()};
  EXPECT_EQ(give_demand(harness, 25).body["wanted"], 3);
  EXPECT_THAT(launched(harness, "ALLOT_REPLICA"), ElementsAre("0", "1", "2"));
  EXPECT_EQ(harness.job(1)["service"], "chat");
  EXPECT_EQ(chat(harness)["warming"], 3);
  harness.restart();
  harness.pass(6h);
  EXPECT_EQ(chat(harness)["demand"], 25);
  EXPECT_EQ(chat(harness)["quiet"], true);
  EXPECT_EQ(chat(harness)["serving"], 3);
  EXPECT_THAT(harness.offer({"GET", "/metrics", "Bearer secret"})->body,
              HasSubstr(R"(allot_service_replicas{service="chat",state="serving"} 3)"));
}

TEST(Service, ReplacesAReplicaThatEndsUnderItsIndex) {
  ServerHarness harness{policy_with()};
  give_demand(harness, 25);
  harness.pass(1h);
  harness.exit(2, 1);
  harness.pass(1min);
  EXPECT_THAT(launched(harness, "ALLOT_REPLICA"), ElementsAre("0", "1", "2", "1"));
}

TEST(Service, WithANewCommandWarmsANewReplicaBeforeTheOldOneGoes) {
  ServerHarness harness{policy_with()};
  give_demand(harness, 5);
  harness.pass(2min);
  harness.ask("PUT", "/policy", {{"text", policy_with("command: [serve, --new], user: ada")}});
  ASSERT_EQ(harness.backend.launches.size(), 2);
  EXPECT_EQ(harness.backend.launches[1].command.arguments.back(), "--new");
  EXPECT_EQ(harness.state(1), "running");
  harness.pass(1min);
  EXPECT_EQ(harness.job(1)["runs"][0]["outcome"], "scaled");

  harness.ask("PUT", "/policy", {{"text", "teams: {product: {}}"}});
  EXPECT_EQ(harness.state(2), "stopping");
}

TEST(Service, RefusesADemandThatIsNone) {
  ServerHarness harness{policy_with()};
  for (const Json& demand : {Json(-1), Json("nan"), Json("inf"), Json("3 users"), Json(""), Json()}) {
    EXPECT_EQ(give_demand(harness, demand).status, 400) << demand;
  }
  EXPECT_THAT(harness.ask("POST", "/services/chats/demand", {{"demand", 1}}).error(),
              HasSubstr("did you mean 'chat'?"));
}

TEST(Service, IsNoWayForAnAdministratorToRunCommandsAsAnother) {
  ServerHarness harness{policy_with()};
  harness.settings.access = {.admin_token = "secret", .own_user = "root", .own_id = 0};
  harness.restart(policy_with("command: [serve], user: root"));
  const std::string token = harness.token_for("nobody", "administrator");
  const auto apply = [&](const std::string& text) {
    return harness.ask_with(token, "PUT", "/policy", {{"text", text}});
  };
  EXPECT_EQ(apply(policy_with("command: [serve], user: root, quantile: 0.9")).status, 200);
  EXPECT_THAT(apply(policy_with("command: [sh], user: root")).error(), HasSubstr("service chat runs as root"));
  EXPECT_EQ(apply(policy_with("command: [serve], user: root, environment: {LD_PRELOAD: x}")).status, 403);
  EXPECT_EQ(apply(policy_with("command: [sh], user: nobody")).status, 200);
  EXPECT_EQ(harness.ask_with(token, "POST", "/policy/rollback").status, 403);
  EXPECT_THAT(apply(policy_with("command: [sh]")).error(), HasSubstr("policy:8: service chat needs a 'user'"));
  EXPECT_THAT(apply(policy_with("user: nobody")).error(), HasSubstr("needs a 'command'"));
  EXPECT_THAT(apply("teams: {a: {services: {chat: {gpus: 0.5, replicas: 1, command: [sh], user: nobody}}}}").error(),
              HasSubstr("service chat asks for a part of a GPU"));
}

std::string series(const std::string& list) {
  return R"({"status": "success", "data": {"resultType": "vector", "result": [)" + list + "]}}";
}

TEST(Prometheus, IsAskedForTheDemandAndItsFailureTakesNoReplica) {
  Receiver prometheus;
  prometheus.answer_with(series(R"({"value": [1, "12.5"]}, {"value": [1, "7"]})"));
  ServerHarness harness{policy_with(fmt::format(
      "command: [serve], user: ada, prometheus: {{url: 'http://{}/', query: 'a + b'}}", prometheus.host()))};
  const auto comes = [&](const char* key) {
    return eventually([&] {
      harness.pass({});
      return !chat(harness)[key].is_null();
    });
  };
  ASSERT_TRUE(comes("demand"));
  EXPECT_EQ(chat(harness)["demand"], 19.5);
  EXPECT_EQ(prometheus.requests().at(0).target, "/api/v1/query");
  EXPECT_EQ(prometheus.requests().at(0).body, "query=a%20%2B%20b");

  prometheus.answer_with(series(""));
  harness.pass(1h);
  ASSERT_TRUE(comes("problem"));
  EXPECT_EQ(chat(harness)["problem"], "the query matches no series");
  EXPECT_EQ(chat(harness)["serving"], 2);
}

TEST(Prometheus, GivesNoDemandWithAnAnswerThatHasNone) {
  EXPECT_EQ(demand_in(R"({"status": "success", "data": {"resultType": "scalar", "result": [1, "3e2"]}})"), 300);
  for (const std::string& answer :
       {series(R"({"value": [1, "NaN"]})"), series(R"({"value": [1, "+Inf"]})"), series(R"({"value": [1, "-2"]})"),
        std::string{R"({"status": "error", "error": "parse error"})"}, std::string{"<html>"}}) {
    EXPECT_THROW(demand_in(answer), std::runtime_error) << answer;
  }
}

TEST(PlannedPool, StartsTheMoreValuableJobFirstAndSaysWhenTheOtherStarts) {
  ServerHarness harness{"pools: {default: {planned: true}}\nteams: {cheap: {}, dear: {value: 5}}"};
  const Json job{{"gpus", 8}, {"time_limit", "1h"}, {"on_hold", true}};
  for (const char* team : {"cheap", "dear"}) {
    Json own = job;
    own["team"] = team;
    harness.submit(own);
  }
  harness.order(1, "release", {{"also", {2}}});
  harness.restart();
  EXPECT_EQ(harness.state(2), "running");
  const Json why = harness.get("/jobs/1/why");
  EXPECT_EQ(why["reason"], "planned");
  EXPECT_GT(why["estimate"]["start"], in_seconds(harness.now));
  EXPECT_EQ(harness.get("/status")["plans"][0]["followed"], true);
  harness.exit(2, 0);
  EXPECT_EQ(harness.state(1), "running");
}

}  // namespace
}  // namespace allot::server
