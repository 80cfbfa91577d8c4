// The last four weeks of a demand, by the wall clock, since that is what its users go by.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/calendar.hpp"

namespace allot::services {

/// Counts `demand_slot`s from the Unix epoch.
using Slot = std::int64_t;

Slot slot_of(Time time);

/// What demand usually is at some time. Each is a median, so one odd day leaves no mark.
struct Usual {
  std::optional<double> daily;   ///< At that time on the seven days before.
  std::optional<double> weekly;  ///< At that time on that day of the four weeks before.
};

class Patterns {
 public:
  explicit Patterns(Zone zone);

  void record(Slot slot, double demand);
  [[nodiscard]] Usual at(Slot slot) const;

 private:
  struct Cell {
    std::optional<Slot> slot;
    double demand = 0;
  };

  [[nodiscard]] Slot by_wall_clock(Slot slot) const;
  [[nodiscard]] std::optional<double> median_before(Slot slot, Slot period, int count) const;

  Zone zone_;
  std::vector<Cell> ring_;
};

}  // namespace allot::services
