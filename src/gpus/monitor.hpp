// This folder finds and measures NVIDIA's GPUs: through NVML, which is loaded at run time, or from dcgm-exporter.
// The Monitor watches this machine's from a thread of its own, which makes every call to NVML, since any may hang.
#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "gpus/inventory.hpp"
#include "gpus/sample.hpp"

namespace allot::gpus {

struct MonitorOptions {
  std::string library = "libnvidia-ml.so.1";
  Duration period = std::chrono::seconds{1};
  /// A reading that is older than this is unknown.
  Duration shelf_life = std::chrono::seconds{5};
  /// How long finding the GPUs may take. Without persistence mode, the driver needs seconds for each.
  Duration patience = std::chrono::minutes{1};
};

class Monitor {
 public:
  /// Returns once the GPUs are found and sampled, or it is known that they cannot be.
  explicit Monitor(const MonitorOptions& options = {});
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  /// The latest of each GPU in the inventory. One that is old has no reading, and still has its processes.
  [[nodiscard]] std::vector<Sample> samples() const;
  /// Each fatal Xid is told once.
  std::vector<Fault> new_faults();

 private:
  class Mailbox;

  Duration shelf_life_;
  std::shared_ptr<Mailbox> mailbox_;  ///< Shared with the thread, which is left behind if it hangs.
  std::thread thread_;
  Inventory inventory_;
};

/// One look at this machine.
inline Inventory take_inventory() { return Monitor{}.inventory(); }

}  // namespace allot::gpus
