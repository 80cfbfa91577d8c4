// How many replicas one service wants. It rises as soon as the forecast does, a lead time ahead, and falls only
// when a replica has not been needed for as long as it would take to get it back.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/engine.hpp"
#include "services/forecast.hpp"

namespace allot::services {

class Target {
 public:
  Target(const Policy& policy, Service service);

  void observe(const DemandSample& sample);
  /// `running` are the replicas that hold GPUs, and `present` those that the first update is to count as wanted.
  void update(const Engine& engine, int running, int present, Time now);

  [[nodiscard]] const Service& service() const { return service_; }
  [[nodiscard]] const DemandForecast& forecast() const { return forecast_; }
  [[nodiscard]] Duration lead() const { return lead_; }
  [[nodiscard]] Duration lead_to_borrow() const { return lead_to_borrow_; }
  [[nodiscard]] bool is_quiet(Time now) const { return now >= quiet_from_; }
  [[nodiscard]] int wanted() const { return wanted_; }
  /// As of the last update.
  [[nodiscard]] const std::shared_ptr<const DemandPeaks>& peaks() const { return peaks_; }
  [[nodiscard]] Time next_change(Time now) const;
  [[nodiscard]] std::vector<int> outlook(Time now, Duration step, int steps) const;

 private:
  /// A need that has passed, and until when it still counts.
  struct Lingering {
    int replicas = 0;
    Time until;
  };

  void update_wanted(const Engine& engine, int running, int present, Time now);
  void update_peaks(Time now);
  [[nodiscard]] int need_during(Time from, Time until) const;
  [[nodiscard]] int need_at(const Engine& engine, int running, Time time) const;
  [[nodiscard]] int within_guarantee(const Engine& engine, int running, Time now) const;

  Service service_;
  Duration lead_;
  Duration lead_to_borrow_;
  DemandForecast forecast_;
  Time quiet_from_;
  std::optional<Time> looked_at_;  ///< The sample or the tick that `need_` is of.
  std::optional<int> need_;
  std::deque<Lingering> lingering_;  ///< The highest first, which also ends first.
  int wanted_;
  std::shared_ptr<const DemandPeaks> peaks_;
};

}  // namespace allot::services
