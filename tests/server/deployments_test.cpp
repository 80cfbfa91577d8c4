// Deployments, with a stand-in for their controller.

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr const char* with_service = R"(teams:
  a:
    guarantee: 4
    services:
      chat: {deployment: a/chat, replicas: {min: 1, max: 6}, per_replica: 10, warm_up: 1m}
  b: {guarantee: 4}
)";
constexpr const char* without_service = "teams: {a: {guarantee: 4}, b: {guarantee: 4}}";

class Deployed : public testing::Test {
 protected:
  Deployed() {
    manager.has_users = false;
    harness.restart(without_service);
  }

  void create(const std::string& pod, const std::string& revision, WorkloadClass job_class = WorkloadClass::serving) {
    OutsideJob& job = manager.jobs["a/" + pod] = {.id = "a/" + pod, .submitted = harness.now, .home = "a"};
    job.request = {.user = "a", .resources = {2_gpus}, .job_class = job_class};
    job.deployment = "a/chat";
    job.revision = revision;
    harness.pass(0s);
  }
  void remove(const std::string& pod) {
    for (const Launch& launch : harness.backend.launches) {
      if (launch.outside != "a/" + pod || !harness.backend.listing.contains(launch.run.id)) continue;
      harness.backend.listing[launch.run.id] = {
          .time = harness.now, .exit_code = 0, .told_to_stop = true, .cause = Outcome::cancelled};
    }
    manager.jobs.erase("a/" + pod);
    harness.pass(0s);
  }
  void fill_the_other_guarantee() {
    manager.jobs["b"] = {.id = "b", .submitted = harness.now, .home = "b"};
    manager.jobs["b"].request = {.user = "b", .resources = {4_gpus}};
  }
  void wait(int seconds) {
    for (; seconds > 0; --seconds) harness.pass(1s);
  }
  Json job(const std::string& pod) { return harness.get("/jobs/a%2F" + pod); }
  std::vector<std::string> that_are(const std::string& state) {
    std::vector<std::string> pods;
    for (const auto& [id, outside] : manager.jobs) {
      if (!outside.deployment.empty() && job(id.substr(2)).at("state") == state) pods.push_back(id.substr(2));
    }
    return pods;
  }

  ServerHarness harness;
  FakeManager& manager = harness.backend.managed.emplace();
};

TEST_F(Deployed, AServiceScalesItAndItsPodsAreTheReplicas) {
  harness.restart(with_service);
  EXPECT_THAT(manager.scales, ElementsAre(Pair("a/chat", 1)));
  harness.ask("POST", "/services/chat/demand", {{"demand", 25}});
  EXPECT_THAT(manager.scales, ElementsAre(Pair("a/chat", 3)));
  EXPECT_THAT(harness.backend.launches, IsEmpty());

  for (const char* pod : {"1", "2", "3"}) create(pod, "old");
  EXPECT_EQ(job("3")["service"], "chat");
  harness.restart();
  harness.pass(2min);
  EXPECT_EQ(harness.get("/services")["services"][0]["serving"], 3);

  manager.scales["a/chat"] = 9;
  harness.pass(1min);
  harness.pass(1min);
  EXPECT_EQ(manager.scales["a/chat"], 3);
}

TEST_F(Deployed, BecomesAServiceAndAnOrdinaryOneAgainWithoutLosingAPod) {
  for (const char* pod : {"1", "2"}) create(pod, "old");
  harness.ask("PUT", "/policy", {{"text", with_service}});
  EXPECT_THAT(manager.scales, ElementsAre(Pair("a/chat", 2)));
  EXPECT_EQ(job("1")["service"], "chat");
  harness.ask("PUT", "/policy", {{"text", without_service}});
  EXPECT_EQ(job("1")["service"], nullptr);
  EXPECT_THAT(that_are("running"), ElementsAre("1", "2"));
}

TEST_F(Deployed, GetsOneMorePodBeforeADrainTakesOne) {
  harness.backend.more.nodes = {{.name = "gpu-2", .capacity = {8_gpus, plenty, plenty}}};
  harness.restart(with_service);
  create("1", "old");
  harness.pass(2min);
  harness.ask("POST", "/nodes/gpu-1/drain");
  EXPECT_EQ(manager.scales["a/chat"], 2);
  create("2", "old");
  EXPECT_THAT(that_are("stopping"), IsEmpty());
  harness.pass(1min);
  EXPECT_THAT(that_are("stopping"), ElementsAre("1"));
  EXPECT_EQ(manager.scales["a/chat"], 1);
}

TEST_F(Deployed, ANewPodBorrowsWhenTheOldOnesFillTheGuarantee) {
  for (const char* pod : {"1", "2", "3"}) create(pod, "old");
  wait(10);
  EXPECT_EQ(job("3")["reason"], "needs-guarantee");
  remove("3");
  create("4", "new");
  wait(10);
  EXPECT_THAT(that_are("running"), ElementsAre("1", "2", "4"));
  EXPECT_EQ(job("4")["preemptible"], true);
}

TEST_F(Deployed, InAFullClusterOneOldPodAtATimeGivesItsPlace) {
  fill_the_other_guarantee();
  for (const char* pod : {"old-1", "old-2"}) create(pod, "old");
  for (const char* pod : {"new-1", "new-2"}) create(pod, "new");
  wait(20);
  EXPECT_THAT(that_are("stopping"), ElementsAre("old-1"));

  remove("old-1");
  wait(2);
  create("old-3", "old");
  wait(60);
  EXPECT_THAT(that_are("running"), ElementsAre("new-1", "old-2"));

  remove("old-3");
  wait(10);
  EXPECT_THAT(that_are("stopping"), ElementsAre("old-2"));
}

TEST_F(Deployed, ThePodThatRefillsAnOldPlaceDoesNotTakeItBack) {
  fill_the_other_guarantee();
  harness.submit({{"team", "a"}, {"gpus", 2}, {"preemptible", false}});
  create("old-1", "old", WorkloadClass::training);
  create("new-1", "new", WorkloadClass::training);
  wait(10);
  create("old-2", "old", WorkloadClass::training);
  wait(10);
  remove("old-1");
  harness.restart();
  wait(60);
  EXPECT_THAT(that_are("running"), ElementsAre("new-1"));
}

TEST_F(Deployed, NoOldPodIsStoppedInVain) {
  fill_the_other_guarantee();
  for (const char* pod : {"1", "2"}) create(pod, "old");
  create("3", "new");
  manager.jobs.at("a/3").request.resources.gpus = 4_gpus;
  wait(30);
  EXPECT_THAT(that_are("running"), ElementsAre("1", "2"));
}

TEST_F(Deployed, IsAskedOfAServiceOnKubernetesAndRefusedElsewhere) {
  const char* with_command = "teams: {a: {services: {s: {replicas: 1, command: [serve], user: ada}}}}";
  EXPECT_THAT(harness.ask("PUT", "/policy", {{"text", with_command}}).error(), HasSubstr("needs a 'deployment'"));
  EXPECT_THAT(ServerHarness{}.ask("PUT", "/policy", {{"text", with_service}}).error(), HasSubstr("is for Kubernetes"));
}

}  // namespace
}  // namespace allot::server
