// The GPU time used in a window that slides. It is exact: it keeps each change of rate in the last two windows.
#pragma once

#include <vector>

#include "model/resources.hpp"

namespace allot::engine {

class Usage {
 public:
  Usage() = default;
  explicit Usage(Duration window) : window_{window} {}

  /// From `now` on, this many GPUs are in use. Time only moves forward.
  void set_rate(Time now, Gpus rate);
  /// Moves the window's end to `now`.
  void slide(Time now);

  /// As of the last `slide`.
  [[nodiscard]] Time begins() const { return begins_; }
  [[nodiscard]] GpuTime total() const { return total_; }
  /// The same for a window that begins `longer` earlier, which may be up to another window.
  [[nodiscard]] GpuTime total_with(Duration longer) const;
  /// The values of `longer` between which `total_with` is a straight line.
  [[nodiscard]] std::vector<Duration> corners() const;

 private:
  struct Step {
    Time since;
    GpuTime before;  ///< Everything used up to `since`.
    Gpus rate;

    [[nodiscard]] GpuTime up_to(Time time) const { return before + rate * std::max(time - since, Duration{}); }
  };

  Duration window_{};
  std::vector<Step> steps_;
  Time begins_;
  std::size_t first_ = 0;  ///< The step in force where the window begins.
  GpuTime total_{};
};

}  // namespace allot::engine
