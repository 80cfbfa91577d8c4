// A number of GPUs that rises and falls. It is quick if all that is added comes before all that is asked, and exact
// for whole GPUs.
#pragma once

#include <vector>

#include "model/calendar.hpp"
#include "model/resources.hpp"

namespace allot {

class Level {
 public:
  void add(const Span& span, double gpus);
  void add(const Span& span, Gpus gpus);

  /// When it rises or falls, in no order.
  [[nodiscard]] std::vector<Time> changes() const;
  [[nodiscard]] double at(Time time) const;
  [[nodiscard]] GpuTime during(const Span& span) const;
  /// The span must not be empty.
  [[nodiscard]] double mean(const Span& span) const;

 private:
  /// In hundredths of a GPU, so that fractions which come and go leave nothing behind.
  struct Step {
    Time time;
    double change = 0;
    double level = 0;  ///< From then on.
    double area = 0;   ///< Until then, in GPU-milliseconds.
  };

  void add_hundredths(const Span& span, double hundredths);
  /// The last one at or before the time, moved up to it.
  [[nodiscard]] Step step_at(Time time) const;

  mutable std::vector<Step> steps_;
  mutable bool is_summed_ = true;
};

}  // namespace allot
