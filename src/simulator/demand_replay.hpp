// Plays recorded demand to a scaler, each value when its time has come and no sooner.
#pragma once

#include <span>
#include <vector>

#include "model/replicas.hpp"
#include "services/scaler.hpp"

namespace allot {

class DemandReplay {
 public:
  /// The records must outlive it.
  explicit DemandReplay(std::span<const DemandRecord> records);

  /// `never`, if nothing is recorded.
  [[nodiscard]] Time begins() const { return begins_; }
  /// The earliest of times, if nothing is recorded.
  [[nodiscard]] Time ends() const { return ends_; }
  /// When the next value is due or, after the last, when the records end.
  [[nodiscard]] Time next(Time now) const;
  void play(Scaler& scaler, Time now);

  /// The replicas that a service would keep all day, to be ready for its highest demand.
  [[nodiscard]] int peak_of(const Service& service) const;

 private:
  std::span<const DemandRecord> records_;
  std::vector<std::size_t> played_;  ///< Of each record's stretches.
  Time begins_ = never;
  Time ends_{-never.time_since_epoch()};
};

}  // namespace allot
