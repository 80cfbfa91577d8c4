// This folder speaks HTTP and knows nothing of scheduling: event_loop accepts clients, serve_connection answers each,
// and wire parses the bytes. These are the requests and responses that it exchanges with api/.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "model/time.hpp"

namespace allot::http {

inline constexpr std::size_t max_header_bytes = std::size_t{16} << 10;
inline constexpr std::size_t max_body_bytes = std::size_t{4} << 20;
/// Of all the large bodies that are on their way at one time.
inline constexpr std::size_t max_bodies_bytes = std::size_t{256} << 20;
inline constexpr std::size_t max_connections = 4096;
// Those two hold for TCP, and again for the Unix socket. These are for one address, or one user of the socket.
inline constexpr std::size_t max_bodies_bytes_per_peer = std::size_t{32} << 20;
inline constexpr std::size_t max_connections_per_peer = 512;
/// For a request's header, again for its body, and again for the client to take the answer.
inline constexpr std::chrono::seconds transfer_timeout{10};

enum class Status : std::uint16_t {
  ok = 200,
  created = 201,
  not_modified = 304,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  timeout = 408,
  length_required = 411,
  too_large = 413,
  unprocessable = 422,
  too_many_requests = 429,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
};

/// A refusal with a status of its own.
class Refused : public std::runtime_error {
 public:
  Refused(Status as, const std::string& why) : std::runtime_error{why}, status{as} {}

  Status status;
};

/// The other end of a connection.
struct Peer {
  std::string address;        ///< Over TCP.
  std::optional<uid_t> user;  ///< Over the Unix socket.

  friend auto operator<=>(const Peer&, const Peer&) = default;
};

struct Request {
  std::string method;
  std::string target;
  std::string authorization;
  std::string body;
  std::map<std::string, std::string> headers;  ///< By their names in lower case. Repeats are joined with commas.
  Peer peer;
  Duration waited{};          ///< How long the answer has been put off.
  mutable std::any progress;  ///< What its route has begun meanwhile, for the next time that it is asked.
  mutable std::optional<uid_t> vouched_for;  ///< By its MUNGE credential, which can be read only once.

  /// Empty if it was not sent.
  [[nodiscard]] std::string header(std::string name) const;
};

struct Response {
  Status status = Status::ok;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  std::string body;
  /// Makes it a stream: the body goes on with that of the answer to this target, and so on while each names another.
  std::string continues_at;
};

/// `{"error": message}`.
Response error(Status status, std::string_view message);
/// An answer that a browser saves under that name, which may hold any text.
Response download(std::string_view name, std::string content_type, std::string body);

/// A request's target, with its percent escapes undone.
struct Target {
  std::vector<std::string> segments;
  std::map<std::string, std::string> query;
  std::optional<std::string> repeated_key;
};

Target parse_target(std::string_view target);

struct Address {
  std::string host;
  std::uint16_t port = 0;
};

/// "127.0.0.1:7468" or "[::1]:7468". Throws BadInput.
Address parse_address(std::string_view text);

}  // namespace allot::http
