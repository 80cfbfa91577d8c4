// What a GPU was doing a moment ago. What is absent is unknown.
#pragma once

#include <optional>

#include "model/resources.hpp"

namespace allot::gpus {

struct Reading {
  std::optional<double> activity;  ///< The part of the time in which it was at work, from 0 to 1.
  std::optional<Bytes> memory_used;

  /// NVML counts in whole percent, and DCGM's finer figure is held to the same.
  [[nodiscard]] bool is_idle() const { return activity && *activity < 0.01; }

  friend bool operator==(const Reading&, const Reading&) = default;
};

}  // namespace allot::gpus
