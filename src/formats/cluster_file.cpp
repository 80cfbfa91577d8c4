#include "formats/cluster_file.hpp"

#include <map>

#include <fmt/core.h>

#include "formats/files.hpp"
#include "formats/policy/window_keys.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"

namespace allot {
namespace {

/// The line on which each node is named.
using NodeLines = std::map<std::string, int>;

constexpr std::int64_t max_data_labels = 1'000'000;

/// Counted before the nodes are made, since one line can ask for a million.
struct Totals {
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  std::int64_t data_labels = 0;

  void add(const Section& section, const Node& node, std::int64_t count) {
    const auto grow = [&](std::int64_t& total, std::int64_t each, std::int64_t most, std::string_view what) {
      total += each * count;
      if (total > most) section.refuse("name", fmt::format("this makes more than {} {}", most, what));
    };
    grow(nodes, 1, max_nodes, "nodes");
    grow(gpus, node.capacity.gpus.count(), max_gpus, "GPUs");
    grow(data_labels, std::ssize(node.data), max_data_labels, "data labels on nodes");
  }
};

std::string parse_node_name(std::string_view text) {
  std::string name = parse_name(text);
  if (name.find(' ') != std::string::npos) refuse_value(name, "has a space, which parts nodes in a list; use '-'");
  return name;
}

Node read_node(const Section& section) {
  Node node{.name = section.get("name", parse_node_name), .data = section.names("data")};
  node.capacity.gpus = section.get("gpus", parse_gpus);
  section.read("cpus", node.capacity.cpus, parse_cpus);
  section.read("memory", node.capacity.memory, parse_memory);
  section.read("gpu_memory", node.gpu_memory, parse_memory);
  section.read("pool", node.pool, parse_name);
  section.read("model", node.model, parse_name);
  section.read("rack", node.rack, parse_name);
  return node;
}

void add_nodes(const Section& top, const Yaml& item, Cluster& cluster, NodeLines& lines, Totals& totals) {
  const Yaml* name = item.find("name");
  const Section section =
      top.open(item, name == nullptr ? "a node" : "node " + printable(name->text),
               {"name", "count", "gpus", "model", "rack", "pool", "gpu_memory", "cpus", "memory", "data"});
  const Node pattern = read_node(section);
  std::optional<std::int64_t> count;
  section.read("count", count, [](std::string_view text) { return parse_integer(text, 1, max_nodes); });
  totals.add(section, pattern, count.value_or(1));
  for (std::int64_t number = 1; number <= count.value_or(1); ++number) {
    Node& node = cluster.nodes.emplace_back(pattern);
    if (count) node.name += fmt::format("-{}", number);
    if (const auto [first, is_new] = lines.emplace(node.name, item.line); !is_new) {
      section.refuse("name", fmt::format("line {} already has a node '{}'; rename one", first->second, node.name));
    }
  }
}

Outage read_outage(const Section& top, const Yaml& item, const NodeLines& lines, const Zone& zone) {
  const Section section = top.open(item, "an outage", {"nodes", "kind", "from", "until"});
  const Window when = read_window(section, zone);
  Outage outage{.nodes = section.names("nodes"),
                .kind = section.get("kind", parse_named<OutageKind>),
                .from = when.has_start() ? when.from : Time{},
                .until = when.until};
  if (outage.nodes.empty()) section.refuse("nodes", "no node is named; list at least one");
  for (const std::string& node : outage.nodes) {
    if (lines.contains(node)) continue;
    std::vector<std::string_view> known;
    for (const auto& [name, line] : lines) known.push_back(name);
    section.refuse("nodes", fmt::format("unknown node '{}'; {}", node, suggest(node, known)));
  }
  return outage;
}

}  // namespace

Cluster parse_cluster(std::string_view text, std::string_view file, const Zone& zone) {
  const Yaml document = parse_yaml(text, file);
  const Section top{document, file};
  top.allow_only(std::to_array<std::string_view>({"nodes", "outages"}));

  Cluster cluster;
  NodeLines lines;
  Totals totals;
  for (const Yaml& item : top.require("nodes").items()) add_nodes(top, item, cluster, lines, totals);
  if (cluster.nodes.empty()) top.refuse("nodes", "there are none; add one, as in '- {name: gpu, gpus: 8}'");
  if (const Yaml* outages = top.find("outages")) {
    for (const Yaml& item : outages->items()) cluster.outages.push_back(read_outage(top, item, lines, zone));
  }
  return cluster;
}

Cluster read_cluster(const std::string& path, const Zone& zone, const TextEncoding& encoding) {
  return parse_cluster(read_text(path, encoding), file_name(path), zone);
}

}  // namespace allot
