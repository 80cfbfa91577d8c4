// A service's demand as its own past foretells it. Memory and the cost of a sample are bounded.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "model/calendar.hpp"
#include "model/service.hpp"

namespace allot {

/// History is kept as the highest sample of each slot. Slots begin at multiples of this in Unix time.
inline constexpr Duration demand_slot = std::chrono::minutes{5};
/// Older samples count in no pattern, so a store may drop them.
inline constexpr Duration demand_memory = std::chrono::days{29};

/// How well one way to forecast has done, in the demand's own unit.
struct Score {
  double error = 0;     ///< Mean absolute error of the expected demand.
  double pinball = 0;   ///< Mean pinball loss of the high demand, at the service's quantile.
  double coverage = 0;  ///< The part of the slots whose demand was at most the high demand.
};

/// Of forecasts made `horizon` ahead of their slots. The naive forecast says that demand stays as it is.
struct Accuracy {
  Duration horizon{};
  std::int64_t slots = 0;  ///< Forecasts that could be scored. With none, the scores mean nothing.
  Score forecast;
  Score naive;
};

struct Prediction {
  double expected = 0;
  double high = 0;  ///< The quantile.
};

class DemandForecast {
 public:
  /// Days and weeks are those of `zone`. Accuracy is scored `horizon` ahead.
  DemandForecast(Zone zone, double quantile, Duration horizon);
  DemandForecast(DemandForecast&& other) noexcept;
  DemandForecast& operator=(DemandForecast&& other) noexcept;
  DemandForecast(const DemandForecast&) = delete;
  DemandForecast& operator=(const DemandForecast&) = delete;
  ~DemandForecast();

  /// A sample that is older than the latest, negative or not finite is ignored.
  void add(const DemandSample& sample);

  [[nodiscard]] std::optional<DemandSample> latest() const;
  /// When the signal counts as quiet, unless another sample comes: after three of its usual intervals, but no sooner
  /// than one slot and no later than three hours.
  [[nodiscard]] Time quiet_from() const;
  /// Zero, before the first sample.
  [[nodiscard]] Prediction at(Time time) const;
  [[nodiscard]] Accuracy accuracy() const;

 private:
  class Model;
  std::unique_ptr<Model> model_;
};

}  // namespace allot
