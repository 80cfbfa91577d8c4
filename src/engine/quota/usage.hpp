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
  /// Moves the window's end to `tick`.
  void slide(Time tick);

  [[nodiscard]] Time begins() const { return begins_; }
  /// Up to the last `slide` or the last change of rate, whichever came later. So it stands still between those.
  [[nodiscard]] GpuTime total() const { return total_; }
  /// In the window that ends at `now`.
  [[nodiscard]] GpuTime total_at(Time now) const { return up_to(now) - up_to(now - window_); }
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

  [[nodiscard]] GpuTime up_to(Time time) const;
  void add_up();

  Duration window_{};
  std::vector<Step> steps_;
  Time begins_;
  std::size_t first_ = 0;  ///< The step in force where the window begins.
  GpuTime total_{};
};

}  // namespace allot::engine
