// This machine's GPUs, and which run has which. A GPU's id is what `CUDA_VISIBLE_DEVICES` calls it.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/local/failed_gpus.hpp"
#include "backends/local/machine.hpp"
#include "gpus/device_files.hpp"

namespace allot::local {

using gpus::DeviceNumber;

class Devices {
 public:
  /// It remembers in `failures` which GPUs have failed.
  explicit Devices(Machine machine, std::filesystem::path failures = {});

  /// By the samples that `statuses` last saw.
  [[nodiscard]] Cluster cluster() const;
  std::vector<GpuStatus> statuses();

  [[nodiscard]] bool are_placeholders() const { return !machine_.monitor; }
  /// For a fraction, the engine's number for its GPU. Runs with the same number share a device.
  static std::optional<int> shared_gpu_of(const Run& run) {
    return run.parts.empty() ? std::nullopt : run.parts.front().gpu;
  }

  /// Gives the run GPUs, in place of any that it had. Throws StartRefused if too few are free.
  std::vector<std::string> hand_out(const Run& run);
  /// For a run that an earlier server started.
  void restore(RunId run, const std::vector<std::string>& ids, std::optional<int> shared_gpu = {});
  /// Once its processes are gone. It may be repeated.
  void take_back(RunId run);

  /// Forgets that a GPU has failed. Throws BadInput while it does not answer.
  void put_back(const std::string& id);

  /// The devices that a run with these GPUs must not open.
  [[nodiscard]] std::vector<DeviceNumber> closed_to(const std::vector<std::string>& ids) const;

 private:
  struct Slot {
    std::string id;
    std::string node;
    std::set<RunId> runs;           ///< Several only if they are fractions.
    std::optional<int> shared_gpu;  ///< Of those runs.
    std::optional<gpus::SteadyTime> changed_hands;
    gpus::Sample sample;

    void give_to(RunId run, std::optional<int> shared);
    void take_from(RunId run);
    [[nodiscard]] const gpus::Process* foreign_process() const;
    [[nodiscard]] bool is_sampled_since_handed_out() const { return runs.empty() || sample.begun >= changed_hands; }
  };

  void catch_up();
  [[nodiscard]] GpuStatus status_of(const Slot& slot) const;

  Machine machine_;
  std::vector<Node> nodes_;
  std::vector<Slot> slots_;  ///< In the order of the inventory.
  FailedGpus failed_;
};

}  // namespace allot::local
