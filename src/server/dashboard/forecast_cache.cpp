#include "server/dashboard/forecast_cache.hpp"

#include <utility>

#include "os/spawn.hpp"
#include "store/audit.hpp"

namespace allot::server {
namespace {

/// Fair-share usage drifts even when nothing happens.
constexpr Duration snapshot_lasts = std::chrono::seconds{30};

}  // namespace

std::int64_t version_of(Store& store) {
  return store::Events{store.database()}.last_id() + store::Audit{store.database()}.last_id();
}

std::shared_ptr<const QueueForecast> ForecastCache::start_forecasts(Scheduler& scheduler, Duration waited) {
  if (next_.valid() && next_.wait_for(Duration{}) == std::future_status::ready) latest_ = next_.get();
  Snapshot wanted{version_of(scheduler.store()), scheduler.now(), std::chrono::steady_clock::now()};
  if (latest_) {
    const bool still_holds = latest_->version == wanted.version && wanted.time - latest_->time < snapshot_lasts;
    // On a busy server the version has always moved on by the time that a snapshot is ready.
    if (still_holds || latest_->begun >= wanted.begun - waited) return latest_->start_forecasts;
  }
  if (!next_.valid()) {
    next_ = std::async(std::launch::async, [snapshot = std::move(wanted), engine = scheduler.engine()]() mutable {
      os::block_all_signals();
      const Engine copy = std::move(engine);  // So that this thread frees it.
      QueueForecast forecast{.jobs = copy.start_forecasts(snapshot.time)};
      for (const StartForecast& one : forecast.jobs) forecast.gpus.push_back(copy.find(one.job)->gpus());
      snapshot.start_forecasts = std::make_shared<const QueueForecast>(std::move(forecast));
      return std::move(snapshot);
    });
  }
  return nullptr;
}

}  // namespace allot::server
