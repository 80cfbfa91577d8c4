// The server's time. It is the system's until that is set, and then goes on at the pace of the machine's uptime, so
// that no run is charged for a jump, or cut short by one. It never goes back.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace allot::server {

struct ClockReading {
  Time system;
  Duration uptime{};
  std::string boot;
};

ClockReading read_machines_clocks();

class Clock {
 public:
  using Source = std::function<ClockReading()>;

  /// A difference that is not a jump.
  static constexpr Duration tolerance = std::chrono::seconds{1};
  /// How long the system's clock must stay ahead to be believed.
  static constexpr Duration probation = std::chrono::hours{1};

  /// Takes up where the stored clock left off.
  Clock(Source source, const Store& store);
  void save(Store& store) const;

  /// When ahead of the system, it goes at half speed for as long as `nothing_runs`, since that costs nobody anything.
  void read(bool nothing_runs);
  [[nodiscard]] Time now() const { return now_; }
  /// How far the system's clock is ahead of this one.
  [[nodiscard]] Duration skew() const { return skew_; }
  /// The earlier of this clock's time and the system's.
  [[nodiscard]] Time surely_now() const { return now_ + std::min(skew_, Duration{}); }

  [[nodiscard]] bool is_due_to_catch_up() const;
  /// Leaps to the system's time. The open runs and the claims are moved along, so that they are no older for it.
  void catch_up(Store& store);

  /// The time from which `age` has passed until `time`, leaving out the leaps. Only the system's clock says that those
  /// took any time, and it may be wrong, so nothing is deleted on its word.
  [[nodiscard]] Time surely_before(Time time, Duration age) const;

 private:
  struct Leap {
    Time from;
    Time to;
  };

  void leap_to(Time time);

  Source source_;
  ClockReading last_;
  Time now_;
  Duration skew_{};
  std::optional<Duration> behind_since_;  ///< As an uptime.
  std::vector<Leap> leaps_;               ///< The oldest first.
};

}  // namespace allot::server
