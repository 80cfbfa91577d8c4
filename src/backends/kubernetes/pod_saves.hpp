// A pod reports a save by a line in its log. That takes no rights and no network, and nobody else can write there.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "backends/backend.hpp"
#include "backends/kubernetes/api.hpp"
#include "backends/kubernetes/cluster_cache.hpp"

namespace allot::kubernetes {

/// How long before it was written the line's save was, if it ends in "allot: saved" or "allot: saved 3s ago".
std::optional<Duration> age_of_save_in(std::string_view line);

/// Dates the saves. A line may arrive late, and its time is by a node's clock. So the kubelet is asked for the log's
/// last second, then its last two, and so on: a save that is in the answer is no older than that.
class PodSaves {
 public:
  explicit PodSaves(Api& api) : api_{api} {}

  /// The pod's log has shown a save.
  void date(RunId run, const PodPtr& pod);
  /// Why the run's log cannot be read. Empty once it can.
  void set_problem(RunId run, std::string problem);
  void forget(RunId run);
  /// Says whether the reports have changed.
  bool tend();

  [[nodiscard]] const std::map<RunId, SaveReport>& reports() const { return reports_; }

 private:
  struct Inquiry {
    RunId run{};
    PodPtr pod;
    std::optional<std::chrono::seconds> next_age;  ///< To ask for. Nothing once the save is found.
    bool is_under_way = false;
    Duration next_attempt{};
  };

  void ask(Inquiry& inquiry);

  Api& api_;
  std::map<std::string, Inquiry> inquiries_;  ///< By the pod's uid.
  std::map<RunId, SaveReport> reports_;
  bool has_news_ = false;
};

}  // namespace allot::kubernetes
