#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/policy_checks.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view every_service_key = R"(
tiers: [production]
pools: {h100: {planned: true, step: 5m, horizon: 2h}, a100: {planned: false}}
teams:
  product:
    value: 2.5
    tiers: [production]
    data: [clinical]
    teams:
      web:
        services:
          chat:
            gpus: 2
            replicas: {min: 1, max: 32}
            warm_up: 10m
            per_replica: 50.5
            quantile: 0.99
            command: [serve, --port, 80]
            directory: /srv/chat
            environment: {TOKEN: secret}
            user: www
            prometheus: {url: "http://metrics:9090", query: 'sum(rate(requests[1m]))'}
            cpus: 4
            memory: 1GiB
            pool: h100|a100
            gpu_model: H100
            gpu_memory: 2GiB
            data: clinical
            tier: production
  lab: {}
)";

Policy policy_from(std::string_view text) { return parse_policy(text, "p.yaml"); }

std::string verdict_on_services(const std::string& text) {
  return refusal_of([&] {
    return fit_to_cluster(policy_from(text), parse_cluster("nodes: [{name: n, gpus: 8}]", "c", {}), "p.yaml");
  });
}

std::string with_chat(const std::string& keys) { return "teams:\n  web:\n    services:\n      chat: {" + keys + "}\n"; }

TEST(ServiceKeys, AreAllRead) {
  const Service chat = policy_from(every_service_key).services.at(0);
  EXPECT_EQ(chat.replica, (JobRequest{.name = "chat",
                                      .team = "product/web",
                                      .user = "www",
                                      .resources = {2_gpus, 4000, Bytes{1} << 30},
                                      .job_class = WorkloadClass::serving,
                                      .tier = "production",
                                      .pools = {"h100", "a100"},
                                      .gpu_models = {"H100"},
                                      .gpu_memory = Bytes{2} << 30,
                                      .data = "clinical",
                                      .service = "chat"}));
  EXPECT_EQ(std::tie(chat.min_replicas, chat.max_replicas, chat.warm_up, chat.per_replica, chat.quantile, chat.line),
            std::tuple(1, 32, 10min, 50.5, 0.99, 12));
  EXPECT_EQ(chat.command, (JobCommand{{"serve", "--port", "80"}, "/srv/chat", {{"TOKEN", "secret"}}}));
  EXPECT_EQ(chat.prometheus, (DemandQuery{"http://metrics:9090", "sum(rate(requests[1m]))"}));
}

TEST(ServiceKeys, NeedOnlyTheReplicas) {
  const Service chat = policy_from(with_chat("replicas: 3")).services.at(0);
  EXPECT_EQ(std::tuple(chat.min_replicas, chat.max_replicas, chat.replica.resources.gpus), std::tuple(3, 3, 1_gpus));
}

TEST(Value, IsInherited) {
  const Policy read = policy_from(every_service_key);
  EXPECT_EQ(read.find("product/web")->value, 2500);
  EXPECT_EQ(read.find("lab")->value, one);
}

TEST(Pools, ArePlannedOnlyIfTheySaySo) {
  const std::vector<Planning> planned = policy_from(every_service_key).planned_pools;
  ASSERT_EQ(planned.size(), 1);
  EXPECT_EQ(std::tie(planned[0].pool, planned[0].step, planned[0].horizon), std::tuple("h100", 5min, 2h));
}

TEST(ServiceKeys, AreRefusedWithTheirLine) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"gpus: 1", "replicas"},
           {"replicas: {min: 3, max: 2}", "min is 3, which is above max, 2"},
           {"replicas: 1, warmup: 1m", "did you mean 'warm_up'?"},
           {"replicas: 1, warm_up: 2d", "at most 12h"},
           {"replicas: 1, per_replica: 0", "no demand at all"},
           {"replicas: 1, quantile: 95", "give 0.5 to 0.999"},
           {"replicas: 1, command: serve now", "as a list"},
           {"replicas: 1, directory: srv", "not an absolute path"},
           {"replicas: 1, environment: {A=B: c}", "cannot name a variable"},
           {"replicas: 1, prometheus: {url: 'file:///x', query: up}", "begin it with http://"},
           {"replicas: 1, tier: best-effort", "cannot be best-effort"},
           {"replicas: 1, tier: gold", "has not been granted the tier gold"},
           {"replicas: 1, data: clinical", "not cleared for clinical data"},
           {"replicas: 1, pool: defualt", "unknown pool 'defualt' in service chat; did you mean 'default'?"}}) {
    EXPECT_THAT(verdict_on_services(with_chat(keys)),
                testing::AllOf(testing::StartsWith("p.yaml:4: "), HasSubstr(message)));
  }
}

TEST(Services, HavePlainNamesOfTheirOwnAndBelongToLeaves) {
  EXPECT_THAT(verdict_on_services("teams: {a: {services: {x/y: {replicas: 1}}}}"), HasSubstr("'x/y' will not do"));
  EXPECT_THAT(verdict_on_services("teams: {a: {services: {m-1: {replicas: 1}}}, b: {services: {M_1: {replicas: 1}}}}"),
              HasSubstr("team a already has a service m-1"));
  EXPECT_THAT(verdict_on_services("teams: {a: {services: {x: {replicas: 1}}, teams: {b: {}}}}"),
              HasSubstr("move it to one"));
}

TEST(PoolsAndValues, AreRefusedWithTheirLine) {
  EXPECT_THAT(verdict_on_services("teams: {}\npools: {h: {planned: true}}"), HasSubstr("p.yaml:2: unknown pool 'h'"));
  EXPECT_THAT(verdict_on_services("teams: {}\npools: {default: {planned: true, step: 1d}}"), HasSubstr("has no step"));
  EXPECT_THAT(verdict_on_services("teams: {}\npools: {default: {planned: true, step: 1s}}"),
              HasSubstr("more than 1000 steps"));
  EXPECT_THAT(verdict_on_services("teams: {a: {value: 0}}"), HasSubstr("p.yaml:1: value in team a"));
}

TEST(Changes, NameWhatMayBeSecretWithoutShowingIt) {
  EXPECT_THAT(
      describe_changes(policy_from(with_chat("replicas: 1, environment: {TOKEN: old}")),
                       policy_from(with_chat("replicas: {min: 1, max: 4}, environment: {TOKEN: new}") +
                                   "    value: 3\npools: {default: {planned: true}}")),
      ElementsAre("web: value inherited -> 3", "service chat: replicas.max 1 -> 4", "service chat: environment changed",
                  "pool default: not planned -> planned 8h ahead in steps of 10m"));
  EXPECT_THAT(
      describe_changes(policy_from("teams: {web: {}}"), policy_from(with_chat("replicas: {max: 2}"))),
      ElementsAre("service chat: added, 0 to 2 replicas of 1 GPU for web, each meeting a demand of 1 after 0s"));
  EXPECT_THAT(describe_changes(policy_from(with_chat("replicas: 1")), policy_from("teams: {web: {}}")),
              ElementsAre("service chat: removed"));
}

}  // namespace
}  // namespace allot
