// Says which job of allot's a pod belongs to, and how old that is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/kubernetes/cluster_cache.hpp"

namespace allot::kubernetes {

enum class Form : std::uint8_t {
  pod,    ///< "NAMESPACE/pod/NAME". No other pod takes its place.
  slot,   ///< "NAMESPACE/job/NAME", or ".../2": one of the pods that a Job runs side by side, and its replacements.
  gang,   ///< "NAMESPACE/job/NAME": all the pods of an indexed Job.
  group,  ///< "NAMESPACE/group/NAME": the pods with a label.
};

struct Address {
  std::string id;
  Form form = Form::pod;
  Time submitted;
};

class PodGrouper {
 public:
  explicit PodGrouper(const ClusterCache& cache) : cache_{cache} {}

  /// Nothing while the pod's Job is yet to be heard of. A pod that is known to have had an `id` gets that again.
  std::optional<Address> sort(const PodPtr& pod, const std::string& id = "");
  static Address alone(const Pod& pod);
  static std::string id_of(const Name& job) { return job.space + "/job/" + job.name; }

  static std::string id_of_group(const std::string& space, const std::string& name) { return space + "/group/" + name; }
  /// Empty if it is not a group's id.
  static std::string group_in(const std::string& id);

  /// Forgets the Jobs that have had no pod for long.
  void prune();

 private:
  /// The pods of one Job.
  struct Family {
    Time created = never;       ///< The Job, or if that cannot be seen its first pod.
    std::vector<PodPtr> slots;  ///< The last pod of each.
    Duration last_seen{};
  };

  static std::size_t free_slot(const Family& family);

  const ClusterCache& cache_;
  std::map<std::string, Family> families_;  ///< By the Job's uid.
  Duration next_pruning_{};
};

/// The longest that a Job puts off a replacement is six minutes.
inline constexpr Duration longest_back_off = std::chrono::minutes{7};

}  // namespace allot::kubernetes
