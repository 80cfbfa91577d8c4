#include "backends/local/devices.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"

namespace allot::local {
namespace {

/// How long after a run's end the driver may go on listing its processes.
constexpr Duration driver_lag = std::chrono::seconds{3};

bool exists(const gpus::Process& process) { return process.id > 0 && (::kill(process.id, 0) == 0 || errno == EPERM); }

}  // namespace

void Devices::Slot::give_to(RunId run, std::optional<int> shared) {
  if (!shared || shared != shared_gpu) runs.clear();
  runs.insert(run);
  shared_gpu = shared;
  changed_hands = std::chrono::steady_clock::now();
}

void Devices::Slot::take_from(RunId run) {
  if (runs.erase(run) == 0) return;
  if (runs.empty()) shared_gpu.reset();
  changed_hands = std::chrono::steady_clock::now();
}

/// Whatever computes on a GPU that no run has is foreign, and that needs no guess at who started it. Just after a
/// run, the sample may still show that run's processes; they are known by being gone. Later on, a process that cannot
/// be found counts too, since it may be outside this container.
const gpus::Process* Devices::Slot::foreign_process() const {
  if (!runs.empty()) return nullptr;
  const bool is_settled = !changed_hands || sample.begun > *changed_hands + driver_lag;
  const auto found = std::ranges::find_if(sample.processes,
                                          [&](const gpus::Process& process) { return is_settled || exists(process); });
  return found == sample.processes.end() ? nullptr : &*found;
}

Devices::Devices(Machine machine, std::filesystem::path failures)
    : machine_{std::move(machine)}, nodes_{nodes_of(machine_)}, failed_{std::move(failures)} {
  for (const gpus::Gpu& gpu : machine_.inventory.gpus) {
    slots_.push_back({.id = gpu.id, .node = std::ranges::find(nodes_, gpu.model, &Node::model)->name});
  }
  catch_up();
}

void Devices::catch_up() {
  if (!machine_.monitor) return;
  for (const auto& [gpu, cause] : machine_.monitor->new_faults()) failed_.add(gpu, cause);
  std::vector<gpus::Sample> samples = machine_.monitor->samples();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    slot.sample = std::move(samples.at(i));
    if (slot.sample.lost) failed_.add(slot.id, *slot.sample.lost);
  }
  failed_.save();
}

GpuStatus Devices::status_of(const Slot& slot) const {
  GpuStatus status{.node = slot.node, .id = slot.id};
  if (!slot.runs.empty()) status.run = *slot.runs.begin();
  if (slot.is_sampled_since_handed_out()) status.reading = slot.sample.reading;
  if (std::optional<std::string> cause = failed_.cause(slot.id)) {
    status.state = GpuState::failed;
    status.cause = std::move(*cause);
  } else if (const gpus::Process* process = slot.foreign_process()) {
    status.state = GpuState::foreign;
    status.cause = fmt::format("in use by process {}{}, to which allot did not give it", process->id,
                               process->name.empty() ? "" : " (" + process->name + ')');
  }
  return status;
}

Cluster Devices::cluster() const {
  Cluster cluster{.nodes = nodes_};
  for (const Slot& slot : slots_) {
    if (!slot.runs.empty() || status_of(slot).state == GpuState::ok) continue;
    std::ranges::find(cluster.nodes, slot.node, &Node::name)->taken.gpus += Gpus{1};
  }
  return cluster;
}

std::vector<GpuStatus> Devices::statuses() {
  catch_up();
  std::vector<GpuStatus> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_) all.push_back(status_of(slot));
  return all;
}

std::vector<std::string> Devices::hand_out(const Run& run) {
  take_back(run.id);
  const std::vector<GpuStatus> all = statuses();
  std::vector<std::string> ids;
  for (const Part& part : run.parts) {
    const std::string& node = part.node;
    const auto is_its_share = [&](const Slot& slot) { return slot.node == node && slot.shared_gpu == part.gpu; };
    if (const auto shared = std::ranges::find_if(slots_, is_its_share); part.gpu && shared != slots_.end()) {
      ids.push_back(shared->id);
      continue;
    }
    const std::int64_t wanted = part.resources.gpus.count();
    std::int64_t found = 0;
    for (const GpuStatus& gpu : all) {
      if (found == wanted || gpu.node != node || gpu.run || gpu.state != GpuState::ok) continue;
      ids.push_back(gpu.id);
      ++found;
    }
    if (found < wanted)
      throw StartRefused{fmt::format("{} GPUs are wanted on {}, and {} are free", wanted, node, found)};
  }
  restore(run.id, ids, shared_gpu_of(run));
  return ids;
}

void Devices::restore(RunId run, const std::vector<std::string>& ids, std::optional<int> shared_gpu) {
  for (Slot& slot : slots_) {
    if (std::ranges::count(ids, slot.id) > 0) slot.give_to(run, shared_gpu);
  }
}

void Devices::take_back(RunId run) {
  for (Slot& slot : slots_) slot.take_from(run);
}

void Devices::put_back(const std::string& id) {
  catch_up();
  const auto slot = std::ranges::find(slots_, id, &Slot::id);
  if (slot != slots_.end() && slot->sample.lost) {
    throw BadInput{
        fmt::format("{} cannot be put back: {}; stop the server, reset the GPU or reboot, and start it again", id,
                    *slot->sample.lost)};
  }
  failed_.remove(id);
  failed_.save();
}

std::vector<DeviceNumber> Devices::closed_to(const std::vector<std::string>& ids) const {
  return gpus::devices_beside(machine_.inventory, ids);
}

}  // namespace allot::local
