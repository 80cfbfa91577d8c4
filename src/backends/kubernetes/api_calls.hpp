// All that allot ever asks of an API server.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backends/backend.hpp"
#include "backends/kubernetes/api.hpp"
#include "backends/kubernetes/objects.hpp"

namespace allot::kubernetes {

/// Marks the pods of `allot submit` whose Job holds variables of its user's, which may be secrets.
inline constexpr const char* environment_mark = "run.allot/has-environment";

struct LeaseRecord {
  std::string version;  ///< Empty if there is no Lease yet.
  std::string holder;
  std::chrono::seconds duration{};
  Time acquired;
  std::int64_t transitions = 0;
};

/// What `kubectl describe pod` shows under Events.
struct PodEvent {
  Name pod;
  std::string uid;
  bool is_warning = false;
  std::string reason;
  std::string message;
};

Request list_request(std::string_view path, std::string_view right, const std::string& continuation);
Request watch_request(std::string_view path, std::string_view right, const std::string& version);

Request read_lease_request(const Name& lease);
Request write_lease_request(const Name& lease, const LeaseRecord& record, Time now);

/// The annotations that tell a pod about its run. The downward API can hand them to its containers.
Labels run_annotations(const Environment& variables);
/// The API server gives it up before the request runs out of `patience`.
Request bind_request(const Pod& pod, const std::string& node, const Labels& annotations);
Request evict_request(const Pod& pod, Duration grace, bool is_dry_run = false);
Request budgets_request(const std::string& space);

/// It fails with 409 if the pod has changed since, and so cannot mark one that has been bound.
Request condition_request(const Pod& pod, std::string_view reason, const std::string& message, Time now);
Request event_request(const PodEvent& event, const std::string& scheduler, Time now);

Request create_job_request(const Name& job, const Launch& launch, const Conventions& conventions);
Request delete_job_request(const Name& job, const std::string& uid);
/// Each line begins with its time. `since` is such a time, or empty.
Request log_request(const Pod& pod, std::string_view since);
/// The lines that are at most so old, by the clock that has dated them.
Request recent_log_request(const Pod& pod, std::chrono::seconds age);
Request scale_request(const Name& deployment, int replicas);

/// A line of a Role.
struct Right {
  std::string_view verb;
  std::string_view group;
  std::string_view resource;  ///< Perhaps with a subresource: "pods/binding".
};

/// Whether allot has a right: everywhere, or else to the object.
Request review_request(const Right& right, const Name& object = {});
/// What an exec plug-in is told.
std::string exec_info(const Access& access);

}  // namespace allot::kubernetes
