#include "backends/slurm/snapshot.hpp"

#include <algorithm>

#include "backends/slurm/constraint.hpp"

namespace allot::slurm {
namespace {

bool fits_on_cpu_nodes(const SqueueRow& row, const SlurmNodes& machines) {
  if (machines.cpu_nodes.empty()) return false;
  try {
    const auto has_gpus = [&](const std::string& node) { return machines.find(node) != nullptr; };
    if (std::ranges::any_of(expand_nodes(row.wants.nodes), has_gpus)) return false;
    const NodeChoice choice = choice_of(row.wants, row.partitions);
    const Resources on_each{
        .cpus = row.wants.cpus_per_node * 1000, .memory = row.wants.memory, .named = row.wants.others_per_node};
    std::int64_t nodes = 0;
    MilliCpus cpus = 0;
    for (const auto& [name, node] : machines.cpu_nodes) {
      if (!choice.allows(node) || !on_each.fits_in(node.capacity)) continue;
      ++nodes;
      cpus += node.capacity.cpus;
    }
    return nodes >= std::max<std::int64_t>(row.wants.total.nodes, 1) && cpus >= row.wants.total.cpus * 1000;
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace

bool Snapshot::may_take_gpus(const SqueueRow& row) const {
  const auto has_gpus = [this](const std::string& partition) { return machines.partitions.contains(partition); };
  return std::ranges::any_of(row.pieces(), [&](const SqueueRow& piece) {
    const bool takes_nodes = piece.wants.sharing == Sharing::nobody && std::ranges::any_of(piece.partitions, has_gpus);
    return (piece.has_gpus || takes_nodes) && !piece.is_in_reservation && mandate.covers_any(piece.partitions);
  });
}

bool Snapshot::governs(const SqueueRow& row) const {
  return std::ranges::any_of(row.pieces(),
                             [this](const SqueueRow& piece) { return may_take_gpus(piece) && places(piece); });
}

bool Snapshot::places(const SqueueRow& component) const {
  if (component.has_gpus) return true;
  if (component.stage != Stage::pending) {
    return std::ranges::any_of(component.nodes, [this](const std::string& node) { return machines.find(node); });
  }
  return !machines.nodes_of(component.partitions).empty() && !fits_on_cpu_nodes(component, machines);
}

Cluster Snapshot::cluster() const {
  Cluster cluster = machines.cluster();
  site->topology.describe(cluster);
  for (const SlurmReservation& reservation : site->reservations) {
    const std::set<std::string> reserved{reservation.nodes.begin(), reservation.nodes.end()};
    for (Node& node : cluster.nodes) {
      if (reserved.contains(node.name)) node.labels.emplace(reservation_label(reservation.name), "");
    }
  }
  return cluster;
}

}  // namespace allot::slurm
