#include "backends/kubernetes/pod_notices.hpp"

#include <utility>

#include "backends/kubernetes/api_calls.hpp"
#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// An Event is kept for an hour, by default.
constexpr Duration renewal = 30min;

/// An Event costs nearly as much as a bind, so a change of figures alone gets none.
std::string gist_of(const Remark& remark) {
  std::string gist = remark.reason + remark.text;
  if (remark.reason != refused) std::erase_if(gist, [](char letter) { return letter >= '0' && letter <= '9'; });
  return gist;
}

}  // namespace

void PodNotices::show(const PodPtr& pod, Remark remark) {
  if (remark == pod->remark) return;
  pod->remark = std::move(remark);
  if (std::exchange(pod->remark_is_queued, true)) return;
  const auto prepare = [this, pod]() -> std::optional<Request> {
    pod->remark_is_queued = false;
    if (!pod->is_pending()) {
      pod->remark = {};
      return std::nullopt;
    }
    if (gist_of(pod->remark) != pod->last_event) post_remark(*pod);
    // The condition of a pod with a gate is the API server's.
    if (pod->why_pending == pod->remark.text || !pod->requirements->gate.empty()) return std::nullopt;
    return condition_request(*pod, pod->remark.reason, pod->remark.text, os::now());
  };
  request_queue_.add({prepare, [](const Reply& reply) { return reply.may_pass() || reply.status == 409; }}, 500ms);
}

void PodNotices::post_remark(TrackedPod& pod) {
  if (pod.remark.text.empty()) return;
  pod.last_event = gist_of(pod.remark);
  pod.last_event_time = os::uptime();
  const bool is_failure = pod.remark.reason != waiting;
  post_event(pod, is_failure, is_failure ? "FailedScheduling" : waiting, pod.remark.text);
}

void PodNotices::post_event(const Pod& pod, bool is_warning, const std::string& reason, const std::string& text) {
  const PodEvent event{pod.name, pod.uid, is_warning, reason, text};
  // One whose reply is lost is not worth the risk of two.
  request_queue_.add({[request = event_request(event, scheduler_, os::now())] { return request; },
                      [](const Reply& reply) { return reply.status == 429 || reply.status == 401; }});
}

void PodNotices::renew(const ClusterCache& cache) {
  const Duration now = os::uptime();
  if (now < next_renewal_) return;
  next_renewal_ = now + 1min;
  for (const auto& [uid, pod] : cache.pods()) {
    if (pod->is_pending() && !pod->last_event.empty() && now > pod->last_event_time + renewal) post_remark(*pod);
  }
}

}  // namespace allot::kubernetes
