// The server's one thread: sockets, timers and signals.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/http/http.hpp"
#include "server/http/tls.hpp"

namespace allot::server {

class Server;

struct Listener {
  http::Address address;
  std::optional<Tls> tls;
  bool allow_plain_http = false;  ///< Beyond loopback.
};

class EventLoop {
 public:
  /// Listens at once. Throws BadInput for an address that does not exist, or would expose tokens.
  explicit EventLoop(Listener listener);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// Where a client on this machine finds it.
  [[nodiscard]] std::string url() const;

  /// Until SIGINT or SIGTERM. It also serves `unix_socket`, which is listening, unless that is -1.
  void run(Server& server, int unix_socket);

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

}  // namespace allot::server
