// NVML's answers, in allot's terms. Whatever a driver or a GPU does not support is left unknown.
#pragma once

#include <string>
#include <vector>

#include "gpus/inventory.hpp"
#include "gpus/library.hpp"
#include "gpus/sample.hpp"

namespace allot::gpus {

class Driver {
 public:
  /// Finds the GPUs. Throws nvml::Unusable.
  explicit Driver(const std::string& library);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  /// In the order of the inventory.
  [[nodiscard]] std::vector<Sample> sample() const;
  /// The fatal Xids since the last call. It does not wait for any.
  std::vector<Fault> new_faults();

 private:
  /// Null for a card that could not be reached.
  struct Handles {
    nvml::Device* card = nullptr;
    nvml::Device* device = nullptr;
  };

  void add_card(unsigned index);
  void add_instances(nvml::Device* card, const Gpu& whole);
  void note_blind_spots();
  [[nodiscard]] Sample sample(const Handles& handles) const;

  nvml::Library nvml_;
  nvml::EventSet* events_ = nullptr;
  Inventory inventory_;
  std::vector<Handles> handles_;  ///< Of each GPU in the inventory.
};

}  // namespace allot::gpus
