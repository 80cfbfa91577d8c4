#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "server/http.hpp"
#include "server/identity.hpp"
#include "server/scheduler.hpp"

namespace allot::server {

/// A request whose caller and route are known.
struct Call {
  Scheduler& scheduler;
  const http::Request& request;
  const http::Target& target;
  Caller caller;
  std::string subject;  ///< What stands in the path for the route's `{...}`.
};

/// Nothing puts the answer off.
using Answer = std::optional<http::Response>;

struct Route {
  std::string_view method;
  std::string_view path;
  Answer (*handle)(const Call& call);
};

std::vector<Route> job_routes();
std::vector<Route> stream_routes();
std::vector<Route> cluster_routes();
std::vector<Route> policy_routes();

http::Response reply(const nlohmann::ordered_json& body, http::Status status = http::Status::ok);

/// Whether the query's `wait` lets the answer be put off any longer.
bool may_wait(const Call& call);

}  // namespace allot::server
