// Sends requests in order, a few at a time. All of them pause when the API server asks for that, or does not answer.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "backends/kubernetes/api.hpp"

namespace allot::kubernetes {

struct QueuedRequest {
  /// Called just before each attempt, so that nothing stale is sent. Without a request it is dropped.
  std::function<std::optional<Request>()> prepare;
  /// Says whether to try again.
  std::function<bool(const Reply&)> hear = [](const Reply& reply) { return reply.may_pass(); };
};

class RequestQueue {
 public:
  RequestQueue(Api& api, int width) : api_{api}, free_slots_{width} {}

  void add(QueuedRequest queued, Duration delay = {});
  /// Sends what is due.
  void tend();

 private:
  Api& api_;
  int free_slots_;
  std::deque<QueuedRequest> due_;
  std::multimap<Duration, QueuedRequest> later_;
  Duration paused_until_{};
};

}  // namespace allot::kubernetes
