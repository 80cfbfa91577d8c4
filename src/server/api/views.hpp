// Values as the API shows them. Times are Unix seconds, durations seconds, memory bytes, and what is absent is null.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/gpus_json.hpp"
#include "reports/reason_words.hpp"
#include "server/api/fields.hpp"
#include "server/core/scheduler.hpp"
#include "server/policy/forced_stops.hpp"

namespace allot::server {

Json view(Duration duration);
Json view(Time time);
inline Json view(Gpus gpus) { return gpus; }
inline Json view(JobId job) { return number(job); }
inline Json view(int value) { return value; }
inline Json view(double value) { return value; }
/// Empty text is absent.
inline Json view(const std::string& text) { return text.empty() ? Json{} : Json(text); }

template <typename T>
Json view(const std::optional<T>& value) {
  return value ? view(*value) : Json{};
}

template <typename Items, typename View>
Json list_view(const Items& items, const View& view_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(view_of(item));
  return list;
}

Json memory_view(std::optional<Bytes> bytes);
/// By level, for those at which the node names one.
Json domains_view(const Node& node);
Json outage_view(const std::optional<Outage>& outage);

/// Holds on to the scheduler.
Phrasing phrasing_for(Scheduler& scheduler);

/// In brackets after a space, if a restore or a repair has put the job on hold.
std::string why_held(const JobRecord& record);

/// The command is given, since it may be large and is not for everyone.
Json job_view(Scheduler& scheduler, const JobRecord& record, const JobCommand& command = {});
Json estimate_view(const std::optional<Estimate>& estimate);
Json explanation_view(const Explanation& explanation, const Phrasing& phrasing);

Json stakes_view(Scheduler& scheduler, const Stakes& stakes, const Consent& consent);

/// As the API and webhooks give it.
Json event_view(const Event& event);

Json team_view(const TeamStatus& status);
std::string_view node_state(const NodeStatus& status, Time now);

/// Shows nodes as they were when it was made. It holds on to nothing of the server, so another thread may use it.
class NodeViews {
 public:
  explicit NodeViews(Scheduler& scheduler);

  Json operator()(const NodeStatus& status) const;

 private:
  [[nodiscard]] Json devices_of(const NodeStatus& status) const;

  Time now_;
  std::map<std::string, std::vector<GpuStatus>> gpus_;  ///< By node.
  std::map<std::optional<RunId>, JobId> jobs_;
  std::map<JobId, std::string> labels_;  ///< Of those that run.
  std::map<JobId, int> shared_gpus_;     ///< Of those that run on a fraction.
};

Json reservation_view(Scheduler& scheduler, const Reservation& reservation);

}  // namespace allot::server
