// A number of GPUs that rises and falls. It is quick if all that is added comes before all that is asked, and exact
// for whole numbers.
#pragma once

#include <vector>

#include "model/calendar.hpp"
#include "model/resources.hpp"

namespace allot {

class Level {
 public:
  void add(const Span& span, double gpus);
  void add(const Span& span, Gpus gpus) { add(span, static_cast<double>(gpus.count())); }

  /// When it rises or falls, in no order.
  [[nodiscard]] std::vector<Time> changes() const;
  [[nodiscard]] double at(Time time) const;
  [[nodiscard]] GpuTime during(const Span& span) const;
  /// The span must not be empty.
  [[nodiscard]] double mean(const Span& span) const;

 private:
  struct Step {
    Time time;
    double change = 0;
    double gpus = 0;  ///< From then on.
    double area = 0;  ///< Until then, in GPU-milliseconds.
  };

  /// The last one at or before the time, moved up to it.
  [[nodiscard]] Step step_at(Time time) const;

  mutable std::vector<Step> steps_;
  mutable bool is_summed_ = true;
};

}  // namespace allot
