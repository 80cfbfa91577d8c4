#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"

namespace allot::local {

struct Machine {
  Node node;
  std::vector<std::string> devices;  ///< What `CUDA_VISIBLE_DEVICES` calls each GPU.
};

/// This machine, with its CPUs and memory. Its GPUs are `declared` ones, numbered from 0, or else nvidia-smi's.
Machine this_machine(std::optional<Gpus> declared);

/// Adds the GPUs in nvidia-smi's lines of "uuid, name, MiB". A node has one model, so mixed GPUs get no model's name
/// and count with the least memory among them.
void add_gpus(Machine& machine, std::string_view nvidia_smi_output);

}  // namespace allot::local
