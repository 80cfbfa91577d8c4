// Puts the whole queue in order and plays its future, on a copy of the engine and on another thread. Everyone who asks
// meanwhile shares the result, so the scheduler pays for one copy however many dashboards are open.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "engine/explain/start_forecasts.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {

/// A number that differs after each event, and after each change that someone makes.
std::int64_t version_of(Store& store);

struct QueueForecast {
  std::vector<StartForecast> jobs;
  std::vector<Gpus> gpus;  ///< Of each of those.
};

class ForecastCache {
 public:
  /// Null until they are as new as a request that has `waited`: ask again.
  std::shared_ptr<const QueueForecast> start_forecasts(Scheduler& scheduler, Duration waited);

  [[nodiscard]] bool is_busy() const { return next_.valid(); }

 private:
  struct Snapshot {
    std::int64_t version = 0;
    Time time;
    std::chrono::steady_clock::time_point begun;
    std::shared_ptr<const QueueForecast> start_forecasts;
  };

  std::optional<Snapshot> latest_;
  std::future<Snapshot> next_;
};

}  // namespace allot::server
