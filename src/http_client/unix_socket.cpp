#include "http_client/unix_socket.hpp"

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include <absl/strings/ascii.h>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/sockets.hpp"

namespace allot::http_client {
namespace {

namespace beast = boost::beast;

std::string bytes_of(const Request& request) {
  std::string bytes = fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {}\r\n",
                                  request.method, request.url, request.body.size());
  for (const std::string& header : request.headers) bytes.append(header).append("\r\n");
  return bytes.append("\r\n").append(request.body);
}

/// As much as the server takes. If it refuses the rest, its answer says why.
void send_all(const os::Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count <= 0) return;
    bytes.remove_prefix(count);
  }
}

Response failed(Failure failure, const std::string& why, bool was_sent) {
  return {.failure = failure, .error = why, .detail = why, .was_sent = was_sent};
}

Response receive(const os::Descriptor& socket) {
  beast::http::response_parser<beast::http::string_body> parser;
  parser.body_limit(any_size);
  parser.eager(true);
  for (std::string unread; !parser.is_done();) {
    errno = 0;
    const std::string more = socket.read_some();
    if (more.empty() && errno == EAGAIN) return failed(Failure::unreachable, "it took too long", /*was_sent=*/true);
    if (more.empty()) return failed(Failure::other, "it closed the connection", /*was_sent=*/true);
    unread += more;
    beast::error_code error;
    unread.erase(0, parser.put(boost::asio::buffer(unread), error));
    if (error && error != beast::http::error::need_more)
      return failed(Failure::other, "it does not speak HTTP", /*was_sent=*/true);
  }

  auto& message = parser.get();
  Response response{.was_sent = true, .status = static_cast<int>(message.result_int())};
  for (const auto& header : message) {
    response.headers[absl::AsciiStrToLower(std::string{header.name_string()})] = std::string{header.value()};
  }
  response.body = std::move(message.body());
  return response;
}

}  // namespace

Response fetch_at(const std::filesystem::path& socket, const Request& request) {
  const os::Descriptor connection = os::connect_to(socket, request.timeout);
  if (!connection.is_open())
    return failed(Failure::unreachable, std::generic_category().message(errno), /*was_sent=*/false);
  send_all(connection, bytes_of(request));
  return receive(connection);
}

}  // namespace allot::http_client
