// Parses a request's JSON, within limits.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace allot::server {

inline constexpr int max_json_depth = 8;

/// A request's body. A number that is not a plain integer becomes the text that was sent, so `3.10` is not `3.1`.
/// Throws BadInput if it is not JSON, is nested too deep, or gives a key twice.
nlohmann::json parse_request_json(const std::string& body);

}  // namespace allot::server
