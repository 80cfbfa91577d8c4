#include "backends/kubernetes/request_queue.hpp"

#include <utility>

#include "os/clocks.hpp"

namespace allot::kubernetes {

void RequestQueue::add(QueuedRequest queued, Duration delay) {
  if (delay > Duration{}) {
    later_.emplace(os::uptime() + delay, std::move(queued));
    return;
  }
  if (due_.empty()) api_.wake();
  due_.push_back(std::move(queued));
}

void RequestQueue::tend() {
  const Duration now = os::uptime();
  if (now < paused_until_) return;
  while (!later_.empty() && later_.begin()->first <= now)
    due_.push_front(std::move(later_.extract(later_.begin()).mapped()));

  while (free_slots_ > 0 && !due_.empty()) {
    QueuedRequest queued = std::move(due_.front());
    due_.pop_front();
    const std::optional<Request> request = queued.prepare();
    if (!request) continue;
    --free_slots_;
    api_.send(*request, [this, queued = std::move(queued)](const Reply& reply) {
      ++free_slots_;
      if (reply.status == 0 || (reply.status == 429 && !reply.is_for_a_budget()))
        paused_until_ = os::uptime() + reply.retry_after;
      if (queued.hear(reply)) add(queued, reply.retry_after);
    });
  }
}

}  // namespace allot::kubernetes
