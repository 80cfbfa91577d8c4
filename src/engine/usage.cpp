#include "engine/usage.hpp"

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
  if (steps_.empty()) return;
  const Time begins = now - window_;
  while (oldest_ + 1 < steps_.size() && steps_[oldest_ + 1].since <= begins) ++oldest_;
  if (oldest_ > steps_.size() / 2) {
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(oldest_));
    oldest_ = 0;
  }
  total_ = steps_.back().up_to(now) - steps_[oldest_].up_to(begins);
}

}  // namespace allot::engine
