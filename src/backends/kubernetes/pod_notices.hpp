// Tells the owners of pods what allot has to say: in a pod's condition, and in the Events of `kubectl describe`.
#pragma once

#include <string>

#include "backends/kubernetes/cluster_cache.hpp"
#include "backends/kubernetes/request_queue.hpp"

namespace allot::kubernetes {

// The reasons of a pod's condition. Autoscalers add nodes for the first, and for no other.
inline constexpr const char* unschedulable = "Unschedulable";
inline constexpr const char* waiting = "Waiting";
inline constexpr const char* refused = "Refused";

class PodNotices {
 public:
  PodNotices(RequestQueue& request_queue, std::string scheduler)
      : request_queue_{request_queue}, scheduler_{std::move(scheduler)} {}

  /// It is put off for a moment, since most pods that wait are bound by then.
  void show(const PodPtr& pod, Remark remark);
  void post_event(const Pod& pod, bool is_warning, const std::string& reason, const std::string& text);
  /// Repeats the Events of pods that are still pending, before the API server drops them.
  void renew(const ClusterCache& cache);

 private:
  void post_remark(TrackedPod& pod);

  RequestQueue& request_queue_;
  std::string scheduler_;
  Duration next_renewal_{};
};

}  // namespace allot::kubernetes
