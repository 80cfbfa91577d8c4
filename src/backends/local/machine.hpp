// Discovers this machine, and divides it into nodes.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "gpus/monitor.hpp"
#include "model/cluster.hpp"

namespace allot::local {

struct Machine {
  Node node;  ///< The whole of it. It has a model only if all its GPUs are of one.
  gpus::Inventory inventory;
  std::shared_ptr<gpus::Monitor> monitor;  ///< Null if its GPUs are placeholders.
};

/// This machine, with its CPUs and memory. Its GPUs are `declared` placeholders, numbered from 0, or else NVML's.
Machine this_machine(std::optional<Gpus> declared, const gpus::MonitorOptions& options = {});

/// A node for each model, with CPUs and memory in proportion to its GPUs. The first has the machine's own name.
std::vector<Node> nodes_of(const Machine& machine);

}  // namespace allot::local
