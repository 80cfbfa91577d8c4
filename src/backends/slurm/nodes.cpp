#include "backends/slurm/nodes.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "slurm_output/values.hpp"

namespace allot::slurm {
namespace {

constexpr auto sinfo_fields = std::to_array<std::string_view>(
    {"NodeList", "PartitionName", "Available", "Time", "Gres", "GresUsed", "CPUsState", "Memory", "AllocMem",
     "Features", "StateComplete", "Reason", "TimeStamp", "NodeAddr"});

/// In the order of `sinfo_fields`.
struct SinfoLine {
  std::string_view node, partition, available, max_time, gres, gres_used, cpus, memory, memory_used, features, state,
      reason, since, address;
};

SinfoLine line_of(const std::vector<std::string_view>& cells) {
  return [&]<std::size_t... place>(std::index_sequence<place...>) {
    return SinfoLine{cells[place]...};
  }(std::make_index_sequence<sinfo_fields.size()>{});
}

constexpr std::string_view data_feature = "allot-data-";
constexpr std::string_view rack_feature = "allot-rack-";

constexpr auto closing_states =
    std::to_array<std::string_view>({"unknown", "future", "not_responding", "reserved", "maintenance", "invalid_reg",
                                     "reboot_issued", "powering_down", "blocked"});

std::int64_t cpus_in(std::string_view text) {
  constexpr std::int64_t most = 1'000'000'000;
  return std::clamp<std::int64_t>(leading_number(text).value_or(0), 0, most);
}

Node node_of(const SinfoLine& line, const Gres& gres) {
  Node node{.name = std::string{line.node}, .model = gres.type()};
  // "allocated/idle/other/total"
  const std::int64_t cpus = cpus_in(line.cpus.substr(line.cpus.rfind('/') + 1));
  node.capacity = {gres.total(), cpus * 1000, parse_memory(line.memory)};
  node.labels.emplace(size_label, fmt::format("{}/{}/{}", gres.total().count(), cpus, line.memory));
  for (const GpusOfType& gpus : gres.gpus) node.labels.emplace(gpu_type_label(gpus.type), "");
  for (const std::string& feature : list_in(line.features)) {
    node.labels.emplace(feature_label(feature), "");
    if (feature.starts_with(data_feature)) node.data.push_back(feature.substr(data_feature.size()));
    if (feature.starts_with(rack_feature)) node.rack = feature.substr(rack_feature.size());
  }
  return node;
}

SlurmNode machine_of(const SinfoLine& line, const Gres& gres) {
  SlurmNode machine{.node = node_of(line, gres)};
  machine.used = {parse_gres(line.gres_used).total(), cpus_in(line.cpus) * 1000, parse_memory(line.memory_used)};
  machine.address = line.address;
  for (const std::string& state : list_in(line.state, '+')) {
    machine.is_down |= state == "down";
    machine.is_drained |= state == "drain" || state == "fail";
    machine.is_closed |= std::ranges::count(closing_states, state) > 0;
    machine.is_completing |= state == "completing";
  }
  machine.reason = line.reason;
  machine.since = time_in(line.since).value_or(Time{});
  return machine;
}

/// Partitions that overlap are one pool, which has the name of the largest.
void form_pools(SlurmNodes& machines) {
  std::vector<std::pair<std::int64_t, std::string>> by_size;
  by_size.reserve(machines.partitions.size());
  for (const auto& [name, partition] : machines.partitions) by_size.emplace_back(-std::ssize(partition.nodes), name);
  std::ranges::sort(by_size);
  std::set<std::string> pooled;
  for (const auto& [size, pool] : by_size) {
    Words open;
    if (pooled.insert(pool).second) open.push_back(pool);
    while (!open.empty()) {
      const Partition& partition = machines.partitions.at(open.back());
      open.pop_back();
      for (const std::string& node : partition.nodes) {
        machines.nodes.at(node).node.pool = pool;
        for (const auto& [name, other] : machines.partitions) {
          if (other.nodes.contains(node) && pooled.insert(name).second) open.push_back(name);
        }
      }
    }
  }
}

}  // namespace

const SealedFormat& SlurmNodes::format() {
  static const SealedFormat format{sinfo_fields};
  return format;
}

SlurmNodes SlurmNodes::ask(const Commands& slurm, const Words& chosen) {
  // sinfo has no variable for it. Only administrators write what it shows.
  return read(slurm.ask({"sinfo", "--noheader", "--all", "--local", "--Node", "--Format=" + format().text()}), chosen);
}

SlurmNodes SlurmNodes::read(std::string_view output, const Words& chosen) {
  SlurmNodes machines;
  std::set<std::string> reachable;
  for (const std::string_view text : format().rows(output)) {
    const SinfoLine line = line_of(format().fields(text));
    if (line.partition.empty() || (!chosen.empty() && std::ranges::count(chosen, line.partition) == 0)) continue;
    const std::string name{line.node};
    try {
      const Gres gres = parse_gres(line.gres);
      if (gres.gpus.empty()) continue;
      if (!machines.nodes.contains(name)) machines.nodes.emplace(name, machine_of(line, gres));
      machines.nodes.at(name).node.labels.emplace(partition_label(line.partition), "");
      Partition& partition = machines.partitions[std::string{line.partition}];
      partition.is_up = line.available == "up" || line.available == "drain";
      partition.max_time = parse_time_span(line.max_time);
      partition.nodes.insert(name);
      if (partition.is_up) reachable.insert(name);
    } catch (const BadInput& mistake) {
      throw Failure{fmt::format("sinfo's line for node {} cannot be read: {}", name, mistake.what())};
    }
  }
  for (auto& [name, machine] : machines.nodes) machine.is_closed |= !reachable.contains(name);
  form_pools(machines);
  return machines;
}

const SlurmNode* SlurmNodes::find(const std::string& name) const {
  const auto found = nodes.find(name);
  return found == nodes.end() ? nullptr : &found->second;
}

Cluster SlurmNodes::cluster() const {
  Cluster cluster;
  for (const auto& [name, machine] : nodes) {
    cluster.nodes.push_back(machine.node);
    if (machine.is_down || (machine.is_drained && !machine.is_drained_by_allot())) {
      const OutageKind kind = machine.is_down ? OutageKind::failure : OutageKind::drain;
      cluster.outages.push_back({.nodes = {name}, .kind = kind, .from = machine.since});
    }
  }
  // n2 before n10.
  std::ranges::stable_sort(cluster.nodes, {}, [](const Node& node) {
    return std::pair{node.name.substr(0, node.name.find_last_not_of("0123456789") + 1), node.name.size()};
  });
  return cluster;
}

}  // namespace allot::slurm
