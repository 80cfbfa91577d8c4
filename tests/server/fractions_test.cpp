#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/jobs_file.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(AFraction, CountsAsItsSizeAcrossARestartAndWholeNumbersStayWhole) {
  ServerHarness harness;
  const int quarter = harness.submit({{"gpus", 0.25}});
  const int whole = harness.submit({{"gpus", 2.0}});
  harness.pass(1h);
  harness.restart();
  EXPECT_EQ(harness.job(quarter)["gpus"].dump(), "0.25");
  EXPECT_EQ(harness.job(quarter)["runs"][0]["allocated"], 900);
  EXPECT_EQ(harness.job(whole)["gpus"].dump(), "2");
  EXPECT_EQ(harness.get("/teams")["teams"][0]["held"].dump(), "2.25");
  EXPECT_THAT(harness.get("/events").dump(), HasSubstr("(GPUs: 0.25)"));
  const std::string metrics = harness.offer({"GET", "/metrics", "Bearer secret"}).value().body;
  EXPECT_THAT(metrics, HasSubstr("allot_team_held_gpus{team=\"default\",pool=\"default\"} 2.25\n"));
  EXPECT_THAT(metrics, HasSubstr("allot_allocated_gpu_seconds_total{team=\"default\"} 8100\n"));
  EXPECT_THAT(harness.ask("POST", "/jobs", {{"gpus", 1.5}, {"command", {"true"}}}).error(),
              HasSubstr("gpus: '1.5' is not a whole number, nor a part of one GPU"));
}

TEST(AFraction, SharesACellOfTheMapWithTheOthersOnItsGpu) {
  ServerHarness harness;
  harness.submit({{"gpus", 0.25}});
  harness.submit({{"gpus", 0.5}});
  harness.submit({{"gpus", 1}});
  Json gpus = harness.get("/cluster")["nodes"][0]["gpus"];
  EXPECT_EQ(gpus[0]["job"], 3);
  EXPECT_FALSE(gpus[0].contains("fractions"));
  EXPECT_EQ(gpus[1]["fractions"].dump(), R"([{"job":1,"gpus":0.25},{"job":2,"gpus":0.5}])");
  EXPECT_EQ(gpus[2]["state"], "free");
  EXPECT_EQ(harness.job(2)["runs"][0]["nodes"][0]["gpu"], 0);
}

TEST(AFraction, IsListedWithTheOthersOnItsDevice) {
  ServerHarness harness;
  harness.submit({{"gpus", 0.25}});
  harness.submit({{"gpus", 0.5}});
  harness.backend.statuses = {{.node = "gpu-1", .id = "0", .run = RunId{1}}, {.node = "gpu-1", .id = "1"}};
  Json devices = harness.get("/nodes")["nodes"][0]["devices"];
  EXPECT_EQ(devices[0]["fractions"].dump(), R"([{"job":1,"gpus":0.25},{"job":2,"gpus":0.5}])");
  EXPECT_FALSE(devices[1].contains("fractions"));
}

TEST(TopologyAndNamedResources, AreShownAndExported) {
  ServerHarness harness;
  harness.backend.more = parse_cluster(
      "levels: [block, rack]\n"
      "nodes: [{name: b, count: 2, gpus: 8, rack: r1, domains: {block: b1}, resources: {rdma: 2}}]",
      "", {});
  harness.restart();
  const int id = harness.submit({{"gpus", 16},
                                 {"nodes", 2},
                                 {"within", "block"},
                                 {"within_for", "30m"},
                                 {"segment", 2},
                                 {"resources", "rdma=2"}});
  harness.pass(1h);
  harness.restart();
  Json job = harness.job(id);
  EXPECT_EQ(Json::array({job["within"], job["within_for"], job["segment"], job["resources"]}).dump(),
            R"(["block",1800,2,"rdma=2"])");
  for (const char* path : {"/nodes", "/cluster"}) {
    Json nodes = harness.get(path)["nodes"];
    EXPECT_EQ(nodes[0]["domains"].dump(), "{}");
    EXPECT_EQ(nodes[1]["domains"].dump(), R"({"block":"b1","rack":"r1"})");
    EXPECT_EQ(nodes[1]["resources"], "rdma=2");
  }

  const Json files = harness.get("/history");
  const Cluster cluster = parse_cluster(files.at("cluster").get<std::string>(), "", {});
  EXPECT_EQ(cluster.levels, harness.backend.more.levels);
  EXPECT_EQ(cluster.nodes.back(), harness.backend.more.nodes.back());
  const JobRequest request = parse_jobs(files.at("jobs").get<std::string>(), "", {}).jobs.at(0).request;
  EXPECT_EQ(request.within, "block");
  EXPECT_EQ(request.resources.named.of("rdma"), 2);
}

}  // namespace
}  // namespace allot::server
