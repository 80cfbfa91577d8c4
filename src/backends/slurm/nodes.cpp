#include "backends/slurm/nodes.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backends/slurm/records.hpp"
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
                                     "reboot_issued", "powering_down", "blocked", "error", "external"});
constexpr auto other_states =
    std::to_array<std::string_view>({"idle", "allocated", "mixed", "completing", "down", "drain", "fail", "planned",
                                     "cloud", "dynamic", "dynamic_future", "dynamic_norm", "power_down", "power_up",
                                     "powered_down", "powering_up", "reboot_requested", "resume", "perfctrs"});

std::int64_t cpus_in(std::string_view text) {
  constexpr std::int64_t most = 1'000'000'000;
  return std::clamp<std::int64_t>(leading_number(text).value_or(0), 0, most);
}

/// GPUs of each type too, where the node has several.
NamedAmounts named_in(std::string_view text, bool has_several_types) {
  NamedAmounts::Map amounts = parse_other_gres(text);
  for (const GpusOfType& gpus : has_several_types ? parse_gres(text).gpus : std::vector<GpusOfType>{}) {
    amounts[gpu_type_resource(gpus.type)] = gpus.count.count();
  }
  return NamedAmounts{std::move(amounts)};
}

Node node_of(const SinfoLine& line, const Gres& gres, const Hardware& hardware) {
  Node node{.name = std::string{line.node}, .model = gres.type()};
  // "allocated/idle/other/total"
  const std::int64_t cpus = cpus_in(line.cpus.substr(line.cpus.rfind('/') + 1));
  node.capacity = Resources{gres.total(), cpus * 1000, parse_memory(line.memory)}.beyond(
      {.cpus = hardware.spared_cpus * 1000, .memory = hardware.spared_memory});
  node.capacity.named = named_in(line.gres, gres.gpus.size() > 1);
  std::string size =
      fmt::format("{}/{}/{}", gres.total().count(), node.capacity.cpus / 1000, node.capacity.memory >> 20);
  for (const auto& [name, amount] : node.capacity.named.all()) size += fmt::format("/{}={}", name, amount);
  node.labels.emplace(size_label, std::move(size));
  if (hardware.cpu_step > 1) node.labels.emplace(cpu_step_label, std::to_string(hardware.cpu_step));
  if (hardware.threads > 1) node.labels.emplace(threads_label, std::to_string(hardware.threads));
  if (hardware.scratch > 0) node.labels.emplace(scratch_label, std::to_string(hardware.scratch));
  for (const GpusOfType& gpus : gres.gpus) node.labels.emplace(gpu_type_label(gpus.type), "");
  for (const std::string& feature : list_in(line.features)) {
    node.labels.emplace(feature_label(feature), "");
    if (feature.starts_with(data_feature)) node.data.push_back(feature.substr(data_feature.size()));
    if (feature.starts_with(rack_feature)) node.rack = feature.substr(rack_feature.size());
  }
  return node;
}

SlurmNode machine_of(const SinfoLine& line, Node node, std::set<std::string>& unknown_states) {
  SlurmNode machine{.node = std::move(node)};
  machine.used = {parse_gres(line.gres_used).total(), cpus_in(line.cpus) * 1000, parse_memory(line.memory_used)};
  machine.used.named = named_in(line.gres_used, machine.node.model.empty() && !machine.node.capacity.named.empty());
  machine.address = line.address;
  for (const std::string& state : list_in(line.state, '+')) {
    machine.is_down |= state == "down";
    machine.is_drained |= state == "drain" || state == "fail";
    machine.is_completing |= state == "completing";
    if (std::ranges::count(other_states, state) > 0) continue;
    machine.is_closed = true;
    if (std::ranges::count(closing_states, state) == 0) unknown_states.insert(state);
  }
  machine.reason = line.reason;
  machine.since = time_in(line.since).value_or(Time{});
  return machine;
}

/// A job that names such a type asks for it by name wherever it lies, so nodes of that type alone offer it too.
void count_mixed_types_everywhere(SlurmNodes& machines) {
  std::set<std::string> counted;
  for (const auto& [name, machine] : machines.nodes) {
    for (const auto& [resource, amount] : machine.node.capacity.named.all()) counted.insert(resource);
  }
  for (auto& [name, machine] : machines.nodes) {
    Resources& capacity = machine.node.capacity;
    const std::string resource = gpu_type_resource(machine.node.model);
    if (machine.node.model.empty() || !counted.contains(resource)) continue;
    capacity.named = capacity.named.plus(1, NamedAmounts{{{resource, capacity.gpus.count()}}});
  }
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
      Partition& partition = machines.partitions.at(open.back());
      partition.pool = pool;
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

HardwareByNode read_hardware(std::string_view output, const Settings& settings) {
  const bool by_core = settings.mentions("SelectTypeParameters", "CR_CORE");
  const bool by_socket = settings.mentions("SelectTypeParameters", "CR_SOCKET");
  HardwareByNode all;
  for (const Record& record : records_in(output, "NodeName")) {
    Hardware& hardware = all[std::string{record["NodeName"]}];
    const std::int64_t cpus = record.number("CPUTot").value_or(0);
    const std::int64_t cores_per_socket = std::max<std::int64_t>(record.number("CoresPerSocket").value_or(1), 1);
    const std::int64_t cores = cores_per_socket * std::max<std::int64_t>(record.number("Sockets").value_or(1), 1);
    hardware.spared_cpus = cpus - record.number("CPUEfctv").value_or(cpus);
    hardware.spared_memory = record.number("MemSpecLimit").value_or(0) << 20;
    hardware.threads = std::max<std::int64_t>(cpus / cores, 1);  // A site may count cores as CPUs.
    if (by_core || by_socket) hardware.cpu_step = hardware.threads * (by_socket ? cores_per_socket : 1);
    hardware.scratch = record.number("TmpDisk").value_or(0);
  }
  return all;
}

const SealedFormat& SlurmNodes::format() {
  static const SealedFormat format{sinfo_fields};
  return format;
}

SlurmNodes SlurmNodes::ask(const Commands& slurm, const Words& chosen, const HardwareByNode& hardware) {
  // sinfo has no variable for it. Only administrators write what it shows.
  return read(slurm.ask({"sinfo", "--noheader", "--all", "--local", "--Node", "--Format=" + format().text()}), chosen,
              hardware);
}

SlurmNodes SlurmNodes::read(std::string_view output, const Words& chosen, const HardwareByNode& hardware) {
  SlurmNodes machines;
  std::set<std::string> reachable;
  std::vector<SinfoLine> without_gpus;
  const auto hardware_of = [&](const std::string& name) {
    return hardware.contains(name) ? hardware.at(name) : Hardware{};
  };
  for (const std::string_view text : format().rows(output)) {
    const SinfoLine line = line_of(format().fields(text));
    if (line.partition.empty() || (!chosen.empty() && std::ranges::count(chosen, line.partition) == 0)) continue;
    const std::string name{line.node};
    try {
      const Gres gres = parse_gres(line.gres);
      if (gres.gpus.empty()) {
        without_gpus.push_back(line);
        continue;
      }
      if (!machines.nodes.contains(name)) {
        machines.nodes.emplace(name, machine_of(line, node_of(line, gres, hardware_of(name)), machines.unknown_states));
      }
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
  for (const SinfoLine& line : without_gpus) {
    const auto partition = machines.partitions.find(std::string{line.partition});
    if (partition == machines.partitions.end()) continue;
    const std::string& name = partition->second.cpu_nodes.emplace_back(line.node);
    Node& node = machines.cpu_nodes.try_emplace(name, node_of(line, {}, hardware_of(name))).first->second;
    node.labels.emplace(partition_label(line.partition), "");
  }
  for (auto& [name, machine] : machines.nodes) machine.is_closed |= !reachable.contains(name);
  count_mixed_types_everywhere(machines);
  form_pools(machines);
  return machines;
}

Words SlurmNodes::nodes_of(const Words& partition_names) const {
  Words names;
  for (const auto& [name, partition] : partitions) {
    if (std::ranges::count(partition_names, name) == 0) continue;
    names.insert(names.end(), partition.nodes.begin(), partition.nodes.end());
    names.insert(names.end(), partition.cpu_nodes.begin(), partition.cpu_nodes.end());
  }
  return names;
}

const SlurmNode* SlurmNodes::find(const std::string& name) const {
  const auto found = nodes.find(name);
  return found == nodes.end() ? nullptr : &found->second;
}

Cluster SlurmNodes::cluster() const {
  Cluster cluster;
  for (const auto& [name, machine] : nodes) {
    cluster.nodes.push_back(machine.node);
    if (machine.is_down || machine.is_drained_by_others()) {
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
