// A pool's horizon in steps, of which the first begins now.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/service.hpp"

namespace allot::online_planning {

struct Horizon {
  Horizon(const Planning& planning, Time the_now)
      : now{the_now},
        step{planning.step},
        steps{static_cast<int>(std::max<std::int64_t>(planning.horizon / step, 1))} {}

  /// How many steps something takes up that lasts so long from now, or all of them.
  [[nodiscard]] int steps_in(Duration duration) const {
    return static_cast<int>(std::clamp<std::int64_t>((duration + step - Duration{1}) / step, 0, steps));
  }

  Time now;
  Duration step;
  int steps;
};

}  // namespace allot::online_planning
