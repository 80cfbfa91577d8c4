// HTTP/1.1 as bytes, without the I/O.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/http/http.hpp"

namespace allot::http {

/// Reads one request from the front of a buffer, as its bytes arrive. A request that is malformed or over a limit is
/// thrown as Refused.
class RequestReader {
 public:
  RequestReader();
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;
  ~RequestReader();

  /// Each takes what it can from the buffer, and says whether its part is now whole.
  bool read_header(std::string& buffer);
  bool read_body(std::string& buffer);

  [[nodiscard]] bool has_begun() const;

  // Once the header is whole.
  [[nodiscard]] std::size_t body_size() const;
  /// The client will not send the body until it hears `go_on`.
  [[nodiscard]] bool waits_to_go_on() const;
  [[nodiscard]] bool keeps_alive() const;

  /// Once the body is.
  Request take();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

inline constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";

/// A stream has no length: it ends with its connection.
std::string serialize(const Response& response, bool keep_alive);

}  // namespace allot::http
