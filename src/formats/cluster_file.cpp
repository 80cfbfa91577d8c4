#include "formats/cluster_file.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/files.hpp"
#include "formats/policy/window_keys.hpp"
#include "formats/resource_values.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

/// The line on which each node is named.
using NodeLines = std::map<std::string, int>;

constexpr std::int64_t max_data_labels = 1'000'000;
constexpr std::int64_t max_domain_names = 2'000'000;
constexpr std::size_t max_levels = 8;

/// Counted before the nodes are made, since one line can ask for a million.
struct Totals {
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  std::int64_t data_labels = 0;
  std::int64_t domain_names = 0;

  void add(const Section& section, const Node& node, std::int64_t count) {
    const auto grow = [&](std::int64_t& total, std::int64_t each, std::int64_t most, std::string_view what) {
      total += each * count;
      if (total > most) section.refuse("name", fmt::format("this makes more than {} {}", most, what));
    };
    grow(nodes, 1, max_nodes, "nodes");
    grow(gpus, node.capacity.gpus.count(), max_gpus, "GPUs");
    grow(data_labels, std::ssize(node.data), max_data_labels, "data labels on nodes");
    grow(domain_names, std::ssize(node.domains), max_domain_names, "names of domains on nodes");
  }
};

std::string parse_node_name(std::string_view text) {
  std::string name = parse_name(text);
  if (name.find(' ') != std::string::npos) refuse_value(name, "has a space, which parts nodes in a list; use '-'");
  return name;
}

void read_levels(const Section& top, Cluster& cluster) {
  const Yaml* list = top.find("levels");
  if (list == nullptr) return;
  cluster.levels = top.names("levels");
  if (cluster.levels.empty()) top.refuse("levels", "there are none; list them, as in [block, rack], or remove the key");
  if (cluster.levels.size() > max_levels) top.refuse("levels", fmt::format("there are more than {}", max_levels));
  for (std::size_t place = 0; const Yaml& item : list->items()) {
    const std::string level = top.convert(item, "levels", parse_name);
    if (place == cluster.levels.size() || cluster.levels[place++] != level) {
      top.refuse(item, "levels", fmt::format("{} is there twice; keep one", in_quotes(level)));
    }
  }
}

void read_domains(const Section& section, const std::vector<std::string>& levels, Node& node) {
  const auto add = [&](const Section& owner, const Yaml& entry) {
    if (std::ranges::count(levels, entry.key) == 0) {
      owner.refuse(entry, entry.key,
                   fmt::format("this is not one of the levels, [{}]; add it to 'levels', which lists the widest first",
                               fmt::join(levels, ", ")));
    }
    std::string& domain = entry.key == rack_level ? node.rack : node.domains[entry.key];
    if (!domain.empty()) owner.refuse(entry, entry.key, "the node has the key 'rack' as well; keep one");
    domain = owner.convert(entry, entry.key, parse_name);
  };
  if (const Yaml* rack = section.find(rack_level)) add(section, *rack);
  if (const Yaml* map = section.find("domains")) {
    const Section domains = section.open(*map, "the domains of " + section.name());
    for (const Yaml& entry : domains.entries()) add(domains, entry);
  }
}

NamedAmounts read_named_resources(const Section& node) {
  const Yaml* map = node.find("resources");
  if (map == nullptr) return {};
  const Section section = node.open(*map, "the resources of " + node.name());
  if (section.entries().size() > max_named_resources) {
    node.refuse("resources", fmt::format("there are more than {}", max_named_resources));
  }
  NamedAmounts::Map amounts;
  for (const Yaml& entry : section.entries()) {
    std::string name = section.key_of(entry, parse_resource_name);
    amounts[std::move(name)] = section.convert(entry, entry.key, parse_resource_amount);
  }
  return NamedAmounts{std::move(amounts)};
}

Node read_node(const Section& section, const std::vector<std::string>& levels) {
  Node node{.name = section.get("name", parse_node_name), .data = section.names("data")};
  node.capacity.gpus = section.get("gpus", parse_gpus);
  section.read("cpus", node.capacity.cpus, parse_cpus);
  section.read("memory", node.capacity.memory, parse_memory);
  section.read("gpu_memory", node.gpu_memory, parse_memory);
  section.read("pool", node.pool, parse_name);
  section.read("model", node.model, parse_name);
  node.capacity.named = read_named_resources(section);
  read_domains(section, levels, node);
  return node;
}

void add_nodes(const Section& top, const Yaml& item, Cluster& cluster, NodeLines& lines, Totals& totals) {
  const Yaml* name = item.find("name");
  const Section section = top.open(item, name == nullptr ? "a node" : "node " + printable(name->text),
                                   {"name", "count", "gpus", "model", "rack", "domains", "pool", "gpu_memory", "cpus",
                                    "memory", "resources", "data"});
  const Node pattern = read_node(section, cluster.levels);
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

/// Two nodes that name the same domain of one level, and different ones of another. The earlier comes first.
std::optional<std::pair<const Node*, const Node*>> find_straddling(const Cluster& cluster, const std::string& inner,
                                                                   const std::string& outer) {
  std::map<std::string_view, const Node*> first_in;
  for (const Node& node : cluster.nodes) {
    if (node.domain(inner).empty()) continue;
    const Node* first = first_in.try_emplace(node.domain(inner), &node).first->second;
    if (first->domain(outer) != node.domain(outer)) return std::pair{first, &node};
  }
  return std::nullopt;
}

/// Otherwise the engine would take one rack for two, and part jobs that asked to lie within it.
void check_nesting(const Cluster& cluster, const NodeLines& lines, std::string_view file) {
  for (auto narrow = cluster.levels.begin(); narrow != cluster.levels.end(); ++narrow) {
    for (auto wide = cluster.levels.begin(); wide != narrow; ++wide) {
      const auto nodes = find_straddling(cluster, *narrow, *wide);
      if (!nodes) continue;
      const auto place_of = [&](const Node* node) {
        return node->domain(*wide).empty() ? "no " + *wide : fmt::format("{} {}", *wide, node->domain(*wide));
      };
      const auto [first, second] = *nodes;
      std::string fix =
          fmt::format("each {} lies in one {}, so correct that, or give them names of their own", *narrow, *wide);
      if (!first->domain(*wide).empty() && !second->domain(*wide).empty() &&
          !find_straddling(cluster, *wide, *narrow)) {
        fix = fmt::format("'levels' lists the widest first, so put {} before {} if that is wider; otherwise {}",
                          *narrow, *wide, fix);
      }
      refuse_at({file, lines.at(second->name)},
                fmt::format("{} {} lies in {} here, and in {} on line {}; {}", *narrow, second->domain(*narrow),
                            place_of(second), place_of(first), lines.at(first->name), fix));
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
  top.allow_only(std::to_array<std::string_view>({"levels", "nodes", "outages"}));

  Cluster cluster;
  read_levels(top, cluster);
  NodeLines lines;
  Totals totals;
  for (const Yaml& item : top.require("nodes").items()) add_nodes(top, item, cluster, lines, totals);
  if (cluster.nodes.empty()) top.refuse("nodes", "there are none; add one, as in '- {name: gpu, gpus: 8}'");
  check_nesting(cluster, lines, file);
  if (const Yaml* outages = top.find("outages")) {
    for (const Yaml& item : outages->items()) cluster.outages.push_back(read_outage(top, item, lines, zone));
  }
  return cluster;
}

Cluster read_cluster(const std::string& path, const Zone& zone, const TextEncoding& encoding) {
  return parse_cluster(read_text(path, encoding), file_name(path), zone);
}

}  // namespace allot
