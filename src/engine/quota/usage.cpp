#include "engine/quota/usage.hpp"

#include <algorithm>

namespace allot::engine {

void Usage::set_rate(Time now, Gpus rate) {
  if (steps_.empty()) {
    steps_.push_back({now, {}, rate});
  } else if (steps_.back().since == now) {
    steps_.back().rate = rate;
  } else if (steps_.back().rate != rate) {
    steps_.push_back({now, steps_.back().up_to(now), rate});
  }
}

void Usage::slide(Time now) {
  begins_ = now - window_;
  if (steps_.empty()) return;
  while (first_ + 1 < steps_.size() && steps_[first_ + 1].since <= begins_) ++first_;
  total_ = steps_.back().up_to(now) - steps_[first_].up_to(begins_);

  if (const std::size_t half = first_ / 2; steps_[half].since <= begins_ - window_) {
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(half));
    first_ -= half;
  }
}

std::vector<Duration> Usage::corners() const {
  std::vector<Duration> found{Duration{}, window_};
  for (const Step& step : steps_) {
    if (begins_ - window_ < step.since && step.since < begins_) found.push_back(begins_ - step.since);
  }
  return found;
}

GpuTime Usage::total_with(Duration longer) const {
  if (steps_.empty()) return {};
  const Time earlier = begins_ - longer;
  const auto step = std::ranges::upper_bound(steps_.begin() + 1, steps_.end(), earlier, {}, &Step::since) - 1;
  return total_ + steps_[first_].up_to(begins_) - step->up_to(earlier);
}

}  // namespace allot::engine
