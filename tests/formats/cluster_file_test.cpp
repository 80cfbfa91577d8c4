#include "formats/cluster_file.hpp"

#include <gmock/gmock.h>

#include "formats/replay_files.hpp"
#include "formats/values.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Cluster cluster(std::string_view text) { return parse_cluster(text, "cluster.yaml", parse_zone("Asia/Tokyo")); }

std::string refusal(std::string_view text) {
  return refusal_of([&] { return cluster(text); });
}

TEST(ClusterFile, CountNumbersTheNodes) {
  const Cluster read =
      cluster("nodes: [{name: n, count: 2, gpus: 8}, {name: y, count: 1, gpus: 0}, {name: 007, gpus: 4}]");
  const auto called = [](const char* name) { return Field(&Node::name, name); };
  EXPECT_THAT(read.nodes, ElementsAre(called("n-1"), called("n-2"), called("y-1"), called("007")));
  EXPECT_EQ(read.nodes[0].capacity, (Resources{8_gpus, plenty, plenty}));
  EXPECT_THAT(read.pools(), ElementsAre("default"));
}

TEST(ClusterFile, EveryKeyIsRead) {
  const Cluster read = cluster(R"(
nodes: [{name: v, gpus: 4, model: A100, rack: r1, pool: p, gpu_memory: 80GiB, cpus: 64, memory: 1TiB, data: [clinical]}]
outages:
  - {nodes: [v], kind: maintenance, from: 1970-01-02 09:00:00, until: 90000}
  - {nodes: v, kind: failure})");
  const Node& node = read.nodes.at(0);
  EXPECT_EQ(node.capacity, (Resources{4_gpus, 64'000, Bytes{1} << 40}));
  EXPECT_EQ(node.gpu_memory, Bytes{80} << 30);
  EXPECT_THAT((std::vector{node.model, node.rack, node.pool, node.data.at(0)}),
              ElementsAre("A100", "r1", "p", "clinical"));
  EXPECT_THAT(read.outages, ElementsAre(Outage{{"v"}, OutageKind::maintenance, Time{24h}, Time{25h}},
                                        Outage{{"v"}, OutageKind::failure, Time{}, never}));
}

TEST(ClusterFile, AMistakeHasItsPlace) {
  const std::string two = "nodes:\n- {name: n, count: 2, gpus: 8}\n";
  EXPECT_EQ(refusal(two + "- {name: n-2, gpus: 8}"),
            "cluster.yaml:3: name in node n-2: line 2 already has a node 'n-2'; rename one");
  EXPECT_EQ(refusal(two + "- {name: m, gpu: 8}"), "cluster.yaml:3: unknown key 'gpu' in node m; did you mean 'gpus'?");
  EXPECT_THAT(refusal(two + "- {name: m}"), HasSubstr("the key 'gpus' is missing in node m"));
  EXPECT_THAT(refusal(two + "- {name: a b, gpus: 1}"), HasSubstr("has a space"));
  EXPECT_THAT(refusal(two + "- {name: m, gpus: 0, count: 999999}"), HasSubstr("more than 1000000 nodes"));
  EXPECT_THAT(refusal(two + "- {name: m, gpus: 999999}"), HasSubstr("more than 1000000 GPUs"));
  EXPECT_THAT(refusal(two + "outages: [{nodes: [n-3], kind: drain}]"), HasSubstr("unknown node 'n-3'"));
  EXPECT_THAT(refusal(two + "outages: [{nodes: [n-1], kind: drian}]"), HasSubstr("did you mean 'drain'?"));
  EXPECT_THAT(refusal("nodes: []"), HasSubstr("there are none"));
}

TEST(ClusterFile, HasLevelsDomainsAndNamedResourcesAndIsWrittenWithThem) {
  const Cluster read = cluster(R"(
nodes:
  - {name: x, gpus: 8, rack: r1, domains: {block: b1, 'no': 007}, resources: {rdma: 2, scratch: 4TiB}}
  - {name: y, gpus: 8, domains: {rack: r2}}
levels: ['no', block, rack])");
  EXPECT_THAT(read.levels, ElementsAre("no", "block", "rack"));
  EXPECT_EQ(read.nodes[0].domains, (Labels{{"block", "b1"}, {"no", "007"}}));
  EXPECT_EQ(read.nodes[0].capacity.named, NamedAmounts({{"rdma", 2}, {"scratch", Bytes{4} << 40}}));
  EXPECT_EQ(read.nodes[1].rack, "r2");
  const Cluster again = cluster(format_cluster(read));
  EXPECT_EQ(again.levels, read.levels);
  EXPECT_EQ(again.nodes, read.nodes);
  EXPECT_THAT(cluster("nodes: [{name: n, gpus: 8}]").levels, ElementsAre("rack"));
}

TEST(ClusterFile, ADomainLiesInOneOfEachWiderLevel) {
  const auto file = [](const std::string& levels, const std::vector<std::string>& places) {
    std::string text = "levels: " + levels + "\nnodes:";
    for (int number = 0; const std::string& place : places)
      text += "\n- {name: n" + std::to_string(++number) + ", gpus: 8, domains: {" + place + "}}";
    return text;
  };
  const std::vector<std::string> nested{"block: b1, rack: r1", "block: b1, rack: r2", "block: b2", "rack: r3", ""};
  EXPECT_EQ(cluster(file("[block, rack]", nested)).nodes.size(), 5);
  EXPECT_THAT(refusal(file("[rack, block]", nested)),
              HasSubstr("cluster.yaml:4: block b1 lies in rack r2 here, and in rack r1 on line 3; 'levels' lists the "
                        "widest first, so put block before rack"));
  EXPECT_EQ(refusal(file("[block, rack]", {"block: b1, rack: r1", "block: b1, rack: r2", "block: b2, rack: r1"})),
            "cluster.yaml:5: rack r1 lies in block b2 here, and in block b1 on line 3; each rack lies in one block, so "
            "correct that, or give them names of their own");
  EXPECT_THAT(refusal(file("[zone, block, rack]", {"zone: z1, rack: r1", "rack: r1"})),
              HasSubstr("cluster.yaml:4: rack r1 lies in no zone here, and in zone z1 on line 3"));
}

TEST(ClusterFile, AMistakeInTheTopologyHasItsPlace) {
  const auto with = [](const std::string& levels, const std::string& keys) {
    return refusal("levels: " + levels + "\nnodes:\n- {name: n, gpus: 8, " + keys + "}");
  };
  EXPECT_EQ(with("\n- block\n- rack\n- block", ""), "cluster.yaml:4: levels: 'block' is there twice; keep one");
  EXPECT_THAT(with("[block, block, rack]", ""), HasSubstr("'block' is there twice"));
  EXPECT_THAT(with("[]", ""), HasSubstr("cluster.yaml:1: levels: there are none"));
  EXPECT_THAT(with("[block]", "domains: {blokc: b1}"),
              HasSubstr("cluster.yaml:3: blokc in the domains of node n: this is not one of the levels, [block]"));
  EXPECT_THAT(with("[block]", "rack: r1"), HasSubstr("cluster.yaml:3: rack in node n: this is not one of the levels"));
  EXPECT_THAT(with("[rack]", "rack: r1, domains: {rack: r1}"), HasSubstr("has the key 'rack' as well"));
  EXPECT_THAT(with("[rack]", "resources: {rdma: some}"),
              HasSubstr("cluster.yaml:3: rdma in the resources of node n: 'some' is not an amount"));
}

}  // namespace
}  // namespace allot
