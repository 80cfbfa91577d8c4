#include "engine/quota/usage.hpp"

#include <algorithm>
#include <iterator>

namespace allot::engine {

void Usage::set_rate(Time now, Gpus rate) {
  // A rate that held for no time leaves no step.
  const GpuTime before = steps_.empty() ? GpuTime{} : steps_.back().up_to(now);
  if (!steps_.empty() && steps_.back().since == now) steps_.pop_back();
  if (rate != (steps_.empty() ? Gpus{} : steps_.back().rate)) steps_.push_back({now, before, rate});
  add_up();
}

void Usage::slide(Time tick) {
  begins_ = tick - window_;
  if (steps_.empty()) return;
  while (first_ + 1 < steps_.size() && steps_[first_ + 1].since <= begins_) ++first_;
  if (const std::size_t half = first_ / 2; half > 0 && steps_[half].since <= begins_ - window_) {
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(half));
    first_ -= half;
  }
  add_up();
}

void Usage::add_up() {
  total_ = steps_.empty() ? GpuTime{} : steps_.back().up_to(begins_ + window_) - steps_[first_].up_to(begins_);
}

GpuTime Usage::up_to(Time time) const {
  if (steps_.empty()) return {};
  return std::prev(std::ranges::upper_bound(steps_.begin() + 1, steps_.end(), time, {}, &Step::since))->up_to(time);
}

std::vector<Duration> Usage::corners() const {
  std::vector<Duration> found{Duration{}, window_};
  for (const Step& step : steps_) {
    if (begins_ - window_ < step.since && step.since < begins_) found.push_back(begins_ - step.since);
  }
  return found;
}

GpuTime Usage::total_with(Duration longer) const { return total_ + up_to(begins_) - up_to(begins_ - longer); }

}  // namespace allot::engine
