#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"

namespace allot::http {

inline constexpr std::size_t max_header_bytes = std::size_t{16} << 10;
inline constexpr std::size_t max_body_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_connections = 512;
/// For a request's header, again for its body, and again for the client to take the answer.
inline constexpr std::chrono::seconds transfer_timeout{10};

enum class Status : std::uint16_t {
  ok = 200,
  created = 201,
  bad_request = 400,
  unauthorized = 401,
  not_found = 404,
  method_not_allowed = 405,
  length_required = 411,
  too_large = 413,
  too_many_requests = 429,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
};

struct Request {
  std::string method;
  std::string target;
  std::string authorization;
  std::string body;
  Duration waited{};  ///< How long the answer has been put off.
};

struct Response {
  Status status = Status::ok;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  std::string body;
};

/// `{"error": message}`.
Response error(Status status, std::string_view message);

/// A request's target, with its percent escapes undone.
struct Target {
  std::vector<std::string> segments;
  std::map<std::string, std::string> query;
};

Target parse_target(std::string_view target);

struct Address {
  std::string host;
  std::uint16_t port = 0;
};

/// "127.0.0.1:7468" or "[::1]:7468". Throws BadInput.
Address parse_address(std::string_view text);

}  // namespace allot::http
