// The HTTP API. A new route is a function and a row in a file of routes/, and an entry in docs/openapi.yaml.
// It declares its keys and its least role, reads them with fields.hpp, and answers with views.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "server/api/side_threads.hpp"
#include "server/auth/identity.hpp"
#include "server/core/scheduler.hpp"
#include "server/history/background_worker.hpp"
#include "server/http/http.hpp"

namespace allot::server {

class Fields;
class ForecastCache;
class PolicyWatch;
struct Consent;
struct Schedule;

/// Nothing puts the answer off.
using Answer = std::optional<http::Response>;

/// The most items in one answer of a list.
inline constexpr int page_size = 500;

/// A request whose caller and route are known. All that it stores reaches the disk together, or not at all.
struct Call {
  Scheduler& scheduler;
  const AccessRules& rules;
  const PolicyWatch& policy_watch;
  const http::Request& request;
  Caller caller;
  std::string subject;  ///< What stands in the path for the route's `{...}`.
  const Fields& fields;
  BackgroundWorker& worker;
  ForecastCache& forecast_cache;
  SideThreads& readers;      ///< For searches of the store, and for long answers.
  SideThreads& forecasters;  ///< For work on a copy of the engine.

  [[nodiscard]] const Policy& policy() const { return scheduler.policy(); }

  /// Records that the caller made a change: "node.drain", "drained gpu-1".
  void audit(std::string_view action, std::string text) const;
  /// Whether the key `wait` lets the answer be put off any longer.
  [[nodiscard]] bool may_wait() const;
  /// The key as a time, which may be "now" or "+2h".
  [[nodiscard]] std::optional<Time> time(std::string_view key) const;
  /// From the keys `from`, `until` and `for`.
  [[nodiscard]] Schedule schedule() const;
  /// From the keys `dry_run` and `force`.
  [[nodiscard]] Consent consent() const;

  /// For a GET that reads much history. See `BackgroundWorker::Work`.
  [[nodiscard]] Answer in_the_background(std::function<http::Response(Store&)> work) const;

  /// What `work` finds in the store, on one of the `readers`. Nothing until then.
  template <typename Work>
  [[nodiscard]] auto from_store(const Work& work) const {
    return readers.result(request, [&] { return reading(scheduler.database().file(), work); });
  }

  // The keys `after` and `limit`, of a list.
  [[nodiscard]] std::int64_t after() const;
  [[nodiscard]] int limit() const;
  /// The items under `name`, and `next_after`: the last one's id if there may be more.
  [[nodiscard]] http::Response page(const char* name, const nlohmann::ordered_json& items) const;
};

enum class Body : std::uint8_t { keys, bytes };

struct Route {
  std::string_view method;
  std::string_view path;
  Role least;  ///< The handler may ask more, of whoever is not the job's submitter, say.
  Answer (*handle)(const Call& call);
  std::vector<std::string_view> keys;  ///< Of the query for a GET, and otherwise of the body.
  Body body = Body::keys;
};

std::vector<Route> job_routes();
std::vector<Route> stream_routes();
std::vector<Route> cluster_routes();
std::vector<Route> service_routes();
std::vector<Route> policy_routes();
std::vector<Route> access_routes();
std::vector<Route> event_routes();
std::vector<Route> server_routes();
std::vector<Route> report_routes();
std::vector<Route> bill_routes();
std::vector<Route> exception_routes();
std::vector<Route> inventory_routes();
std::vector<Route> review_routes();
std::vector<Route> dashboard_routes();
std::vector<Route> webhook_routes();
std::vector<Route> metrics_routes();

/// As `Call::page`, for a list of at most `limit` items.
http::Response page_of(const char* name, nlohmann::ordered_json items, int limit);
http::Response reply(const nlohmann::ordered_json& body, http::Status status = http::Status::ok);
/// For an answer that has a secret in it, or says who is logged in.
http::Response never_cached(const nlohmann::ordered_json& body, http::Status status = http::Status::ok);

}  // namespace allot::server
