// The cluster as it was last seen, and how full each node is.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/kubernetes/objects.hpp"
#include "backends/kubernetes/volume_attachments.hpp"

namespace allot::kubernetes {

/// Why a pod is pending, for its owner.
struct Remark {
  std::string reason;  ///< One word, for machines.
  std::string text;

  friend bool operator==(const Remark&, const Remark&) = default;
};

/// A pod as it was last seen, and what allot has made of it. It outlasts the pod for as long as anything refers to it.
struct TrackedPod : Pod {
  bool is_gone = false;
  bool was_cut_short = false;  ///< It was deleted before it had ended.
  Duration first_seen{};       ///< By the uptime.
  std::string workload;

  /// The node whose room it uses: the one that it is bound to, or is about to be.
  std::string lodging;
  /// How much of it the server has in its own books, as part of a run. The rest is `taken`.
  Resources booked;
  bool is_seated = false;  ///< A run has it.
  bool log_is_open = false;

  Remark remark;
  bool remark_is_queued = false;
  std::string last_event;  ///< The gist of it.
  Duration last_event_time{};

  [[nodiscard]] bool is_live() const { return !is_gone && !has_ended(); }
  [[nodiscard]] bool is_active() const { return is_live() && !kill_time; }
  [[nodiscard]] bool is_pending() const { return is_active() && lodging.empty(); }
};

using PodPtr = std::shared_ptr<TrackedPod>;

/// What a pod needs of a node, once its volumes and other pods' anti-affinity are counted in.
struct Needs {
  NodeChoice choice;
  std::string waits_for;
  std::string problem;
};

class ClusterCache {
 public:
  /// Only what may bear on a decision.
  struct Changes {
    std::vector<PodPtr> pods;  ///< Of those that allot is to schedule.
    std::set<std::string> jobs;
    std::set<std::string> nodes;  ///< Where what is `taken` may have changed.
    bool hosts = false;
    bool needs = false;  ///< Of any pod.

    [[nodiscard]] bool empty() const { return pods.empty() && jobs.empty() && nodes.empty() && !hosts && !needs; }
  };

  void put_pod(Pod pod);
  void remove_pod(const std::string& uid);
  // Nothing stands for an object that is gone.
  void put_host(const std::string& name, std::optional<NodeObject> host);
  void put_job(const std::string& name, std::optional<BatchJob> job);
  void put_claim(const std::string& name, std::optional<VolumeClaim> claim);
  void put_volume(const std::string& name, std::optional<Volume> volume);
  void put_volume_limits(const std::string& node, std::optional<VolumeLimits> limits);
  /// Whether allot has the rights to see these.
  void set_sight(bool of_jobs, bool of_volumes);

  /// Sets a node's room aside for a pod that is not bound yet, or with no node gives it up.
  void lodge(TrackedPod& pod, const std::string& node);
  void book(TrackedPod& pod, const Resources& amount);

  [[nodiscard]] bool has_changes() const { return !changes_.empty(); }
  Changes take_changes() { return std::exchange(changes_, {}); }
  std::set<std::string> take_changed_nodes() { return std::exchange(changes_.nodes, {}); }

  [[nodiscard]] const std::unordered_map<std::string, PodPtr>& pods() const { return pods_; }
  [[nodiscard]] const std::map<std::string, NodeObject>& hosts() const { return hosts_; }
  [[nodiscard]] const std::map<std::string, BatchJob>& jobs() const { return jobs_; }
  [[nodiscard]] bool sees_jobs() const { return sees_jobs_; }
  [[nodiscard]] const BatchJob* job_of(const Pod& pod) const;
  [[nodiscard]] bool is_up(const std::string& node) const;
  /// Whether it is down while most are up. When most are down, the fault is likelier the control plane's.
  [[nodiscard]] bool has_failed(const std::string& node) const;
  [[nodiscard]] Resources taken(const std::string& node) const;
  [[nodiscard]] Needs needs_of(const Pod& pod) const;
  /// Whether the pod suits its lodging, and that has room for all its lodgers. The API server checks neither.
  [[nodiscard]] bool fits(const TrackedPod& pod) const;
  /// Whether it would fit on any node that was empty.
  [[nodiscard]] bool could_fit(const Pod& pod) const;

 private:
  /// Makes the change, and keeps the node's books in step with it.
  template <typename Change>
  void update(TrackedPod& pod, const Change& change);
  [[nodiscard]] std::string driver_of(const std::string& claim) const;
  void add_volumes(const Pod& pod, Needs& needs) const;
  void add_repulsions(const Pod& pod, NodeChoice& choice) const;

  std::unordered_map<std::string, PodPtr> pods_;  ///< By uid.
  std::map<std::string, NodeObject> hosts_;
  std::map<std::string, BatchJob> jobs_;
  std::map<std::string, VolumeClaim> claims_;
  std::map<std::string, Volume> volumes_;
  VolumeAttachments attachments_;
  bool sees_jobs_ = false;
  bool sees_volumes_ = false;

  struct Load {
    Resources all;
    Resources unbooked;
  };
  std::unordered_map<std::string, Load> loads_;  ///< By node.
  std::set<std::string> repellers_;              ///< The uids of the pods on nodes that have `repulsions`.
  Changes changes_;
};

}  // namespace allot::kubernetes
