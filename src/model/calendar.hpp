// Time zones, and windows that follow the wall clock.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "model/time.hpp"

namespace allot {

/// What a wall clock shows, counted as if it stood in UTC.
using WallTime = std::chrono::local_time<Duration>;

/// A time zone, from the system's zone files. UTC by default.
class Zone {
 public:
  Zone() = default;
  static std::optional<Zone> named(const std::string& name);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] WallTime wall_time(Time time) const;
  /// The first instant at which the clock shows `wall` or, if it skips that, jumps past it.
  [[nodiscard]] Time instant(WallTime wall) const;
  /// When the clocks are next put forward or back, or `never`.
  [[nodiscard]] Time next_shift(Time after) const;
  /// "2027-03-01 09:00", with the seconds if there are any.
  [[nodiscard]] std::string format(Time time) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

/// A set of instants: those between two dates, on some days of the week, during some hours.
struct Window {
  Time from{-never.time_since_epoch()};
  Time until = never;
  /// Bit 0 is Monday. The hours may cross midnight; these are then the days on which the window opens.
  std::bitset<7> days{0b111'1111};
  std::chrono::minutes opens{0};
  std::chrono::minutes closes{24 * 60};

  [[nodiscard]] bool recurs() const;
  [[nodiscard]] bool has_start() const { return from != Window{}.from; }
  [[nodiscard]] bool contains(Time time, const Zone& zone) const;
  /// The first later instant at which `contains` answers otherwise, or `never`.
  [[nodiscard]] Time next_change(Time after, const Zone& zone) const;
  /// `time` itself if the window is open then, or else when it next opens, or `never`.
  [[nodiscard]] Time next_open(Time time, const Zone& zone) const {
    return contains(time, zone) ? time : next_change(time, zone);
  }

  friend bool operator==(const Window&, const Window&) = default;
};

/// Between two dates that a policy names, this much time shows every case of its weekly pattern.
inline constexpr Duration calendar_cycle = std::chrono::days{15};

enum class Period : std::uint8_t { day, week, month, quarter };

struct Span {
  Time from;
  Time until;

  friend bool operator==(const Span&, const Span&) = default;
};

/// The time that two spans share. It is empty, but not backwards, if they share none.
constexpr Span common(const Span& a, const Span& b) {
  const Time from = std::max(a.from, b.from);
  return {from, std::max(from, std::min(a.until, b.until))};
}

constexpr Duration length_of(const Span& span) { return span.until - span.from; }
constexpr bool lies_in(const Span& span, Time time) { return span.from <= time && time < span.until; }

/// The day, week (from Monday), month or quarter that holds `time`.
Span period_around(Time time, Period period, const Zone& zone);

}  // namespace allot
