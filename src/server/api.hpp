#pragma once

#include <optional>
#include <vector>

#include "server/routes.hpp"

namespace allot::server {

/// Every route that needs a token.
std::vector<Route> all_routes();

/// Turns requests into calls, and failures into statuses.
class Api {
 public:
  Api(Scheduler& scheduler, Identities identities);

  /// Nothing puts the answer off. It does not throw.
  Answer answer(const http::Request& request);

 private:
  Answer route(const http::Request& request, const http::Target& target, const Caller& caller);

  Scheduler& scheduler_;
  Identities identities_;
  std::vector<Route> routes_ = all_routes();
};

}  // namespace allot::server
