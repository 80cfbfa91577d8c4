#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/http.hpp"

namespace allot::server {

/// What the loop calls, always from its one thread.
struct Application {
  /// Nothing puts the answer off: the same request is offered again shortly.
  std::function<std::optional<http::Response>(const http::Request&)> answer;
  /// Called at the start, after each request that may have changed something, when the doorbell rings, and when the
  /// time that it last returned has passed. It must not throw.
  std::function<Duration()> advance;
  int doorbell = -1;
};

enum class Reach : std::uint8_t { loopback, anywhere };

/// The server's one thread: HTTP, timers and signals.
class EventLoop {
 public:
  /// Listens at once. Throws BadInput for an address that does not exist or lies beyond `reach`.
  EventLoop(const http::Address& address, Reach reach);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// Where a client on this machine finds it.
  [[nodiscard]] std::string url() const;

  /// Until SIGINT or SIGTERM.
  void run(Application application);

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

}  // namespace allot::server
