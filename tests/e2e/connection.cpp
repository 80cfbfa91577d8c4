#include "e2e/connection.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "model/errors.hpp"
#include "os/sockets.hpp"

namespace allot::e2e {

Connection::Connection(const std::filesystem::path& runtime_folder) {
  for (const auto& entry : std::filesystem::directory_iterator{runtime_folder}) {
    if (entry.path().extension() == ".sock") path_ = entry.path();
  }
  ensure(!path_.empty(), "a server has made its socket");
}

bool Connection::send(std::string_view line, std::string_view body, std::string_view idempotency_key) {
  const std::string request = fmt::format(
      "{} HTTP/1.1\r\nHost: allot\r\n{}Content-Length: {}\r\n\r\n{}", line,
      idempotency_key.empty() ? "" : fmt::format("Idempotency-Key: {}\r\n", idempotency_key), body.size(), body);
  return (socket_.is_open() || connect()) &&
         ::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request);
}

std::optional<Reply> Connection::ask(std::string_view line, std::string_view body, std::string_view idempotency_key) {
  std::optional<Reply> reply = send(line, body, idempotency_key) ? receive() : std::nullopt;
  if (!reply) socket_.close();
  return reply;
}

bool Connection::connect() {
  const os::SocketName name{path_};
  sockaddr_un address{.sun_family = AF_UNIX};
  name.text().copy(address.sun_path, sizeof address.sun_path - 1);
  socket_ = os::Descriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  return ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::optional<Reply> Connection::receive() {
  constexpr std::string_view blank_line = "\r\n\r\n";
  constexpr std::string_view length_field = "Content-Length: ";
  std::string bytes;
  for (std::string more; !(more = socket_.read_some(8192)).empty();) {
    bytes += more;
    const std::size_t head_size = bytes.find(blank_line);
    if (head_size == std::string::npos) continue;
    Reply reply{.head = bytes.substr(0, head_size), .body = bytes.substr(head_size + blank_line.size())};
    if (reply.body.size() < std::stoul(reply.head.substr(reply.head.find(length_field) + length_field.size())))
      continue;
    reply.status = std::stoi(reply.head.substr(reply.head.find(' ')));
    return reply;
  }
  return std::nullopt;
}

}  // namespace allot::e2e
