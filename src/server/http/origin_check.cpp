#include "server/http/origin_check.hpp"

#include <string>

namespace allot::server {
namespace {

/// Browsers send `Sec-Fetch-Site` only over TLS and to loopback, and `Origin` with every change. Programs send neither.
bool is_from_another_origin(const http::Request& request) {
  if (const std::string site = request.header("Sec-Fetch-Site"); !site.empty()) return site != "same-origin";
  const std::string origin = request.header("Origin");
  const std::string host = request.header("Host");
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host;
}

}  // namespace

void refuse_other_origins(const http::Request& request) {
  if (request.method == "GET" || !is_from_another_origin(request)) return;
  throw http::Refused{http::Status::forbidden,
                      "another site's page sent this request; a proxy in between must pass on the Host header"};
}

}  // namespace allot::server
