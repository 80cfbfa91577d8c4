// Turns requests into calls, and failures into statuses. It does not throw.
#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "server/api/routes.hpp"
#include "server/dashboard/forecast_cache.hpp"
#include "server/history/background_worker.hpp"

namespace allot::server {

/// Every route that needs a caller.
std::vector<Route> all_routes();

class Api {
 public:
  Api(Scheduler& scheduler, AccessRules rules, const PolicyWatch& policy_watch);

  /// For a GET. Nothing puts the answer off.
  Answer read(const http::Request& request);
  /// For any other method. The changes share one write to the disk, and are answered, in order, only after it. The
  /// requests that it has not come to by `until` are left out.
  std::vector<Answer> change(
      std::span<const http::Request* const> requests,
      std::chrono::steady_clock::time_point until = std::chrono::steady_clock::time_point::max());

  /// Whether another thread is working on an answer that was put off.
  [[nodiscard]] bool is_busy() const {
    return worker_.is_busy() || forecast_cache_.is_busy() || readers_.is_busy() || forecasters_.is_busy();
  }

 private:
  /// Throws only StoreError.
  Answer answer(const http::Request& request);
  Answer route(const http::Request& request, const http::Target& target, const Caller& caller);

  Scheduler& scheduler_;
  AccessRules rules_;
  const PolicyWatch& policy_watch_;
  BackgroundWorker worker_;
  ForecastCache forecast_cache_;
  SideThreads readers_{8};
  SideThreads forecasters_{2};  ///< Each holds a copy of the engine.
  std::vector<Route> routes_ = all_routes();
};

}  // namespace allot::server
