// What allot keeps of the cluster's objects.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/kubernetes/json_view.hpp"
#include "model/cluster.hpp"

namespace allot::kubernetes {

/// Begins the keys of the labels and annotations that allot reads.
inline constexpr std::string_view key_prefix = "allot/";
/// Begins the keys of the annotations that it writes, when it binds a pod.
inline constexpr std::string_view mark_prefix = "run.allot/";

/// How to read a cluster.
struct Conventions {
  std::string scheduler_name = "allot";
  std::string gpu_resource = "nvidia.com/gpu";
  std::string pool_label;  ///< All nodes are in one pool, if there is none.
  std::set<std::string, std::less<>> ignored_resources;
  std::string exporters;  ///< The DaemonSet of dcgm-exporter, as "NAMESPACE/NAME".
  bool observes = false;
};

struct Name {
  std::string space;
  std::string name;

  /// "NAMESPACE/NAME"
  static Name from(const std::string& whole) {
    const std::size_t slash = whole.find('/');
    return {whole.substr(0, slash), whole.substr(slash + 1)};
  }
  [[nodiscard]] std::string whole() const { return space + '/' + name; }

  friend bool operator==(const Name&, const Name&) = default;
};

/// The controller that made a pod.
struct Owner {
  std::string kind;
  std::string name;
  std::string uid;

  friend bool operator==(const Owner&, const Owner&) = default;
};

/// A pod's required anti-affinity: no pod that it selects may share its node's value of a label.
struct Repulsion {
  NodeRule selector;  ///< Of pods' labels.
  std::vector<std::string> namespaces;
  NodeRule more_namespaces;  ///< A selector, less its tests of anything but the name.
  std::string topology;

  [[nodiscard]] bool repels(const std::string& space, const Labels& labels) const;

  friend bool operator==(const Repulsion&, const Repulsion&) = default;
};

/// What matters only in a pod that allot is to schedule.
struct PodRequirements {
  Labels labels;
  Labels settings;  ///< Its annotations that begin with `key_prefix`, without that.
  Labels marks;     ///< Those that begin with `mark_prefix`, with it.
  std::string group;
  std::string group_size;
  std::optional<int> index;         ///< In an indexed Job.
  std::int64_t index_failures = 0;  ///< Of the earlier pods of that index.
  std::string container;            ///< The one whose log counts: that with the GPUs.
  std::string deployment;           ///< Its name alone.
  std::string revision;             ///< Of that.
  NodeChoice choice;

  std::string gate;
  std::string unevaluated;  ///< A hard constraint that allot cannot honour, and what to do about it.

  friend bool operator==(const PodRequirements&, const PodRequirements&) = default;
};

enum class Phase : std::uint8_t { pending, running, succeeded, failed };

enum class Disruption : std::uint8_t { none, evicted, node_lost };

struct Pod {
  std::string uid;
  Name name;
  std::string version;
  Time created;
  Owner owner;
  Resources resources;
  std::string node;
  std::vector<Repulsion> repulsions;
  std::vector<std::string> claims;              ///< Of volumes, in its namespace.
  std::optional<PodRequirements> requirements;  ///< Unless it is another scheduler's business.

  std::string metrics_url;  ///< If it is one of the `exporters`.

  Phase phase = Phase::pending;
  std::optional<Time> kill_time;  ///< Once it is being deleted.
  Disruption disruption = Disruption::none;
  std::optional<int> exit_code;  ///< The first that is not 0, if there is such a one.
  std::optional<Time> scheduled;
  std::optional<Time> finished;
  std::string why_pending;  ///< As its condition has it.

  [[nodiscard]] bool has_ended() const { return phase >= Phase::succeeded; }
};

struct NodeObject {
  Node node;  ///< What is `taken` of it is its failed GPUs.
  std::optional<Time> down_since;

  friend bool operator==(const NodeObject&, const NodeObject&) = default;
};

struct BatchJob {
  std::string uid;
  Time created;
  Labels settings;        ///< As a pod's, for its pods.
  std::string scheduler;  ///< Of its pods.
  bool is_gang = false;   ///< It is indexed, and runs all its indexes at once.
  int parallelism = 1;
  int unfinished = 0;  ///< Of its indexes.
  bool is_over = false;
  /// How many more of its pods can be evicted before the whole Job fails.
  std::int64_t spare_evictions = plenty;
  /// How many failures an index may have had, and still be given a new pod after them.
  std::int64_t failures_per_index = plenty;

  friend bool operator==(const BatchJob&, const BatchJob&) = default;
};

struct VolumeClaim {
  std::string volume;  ///< Empty until it is bound.
  bool is_for_one_pod = false;

  friend bool operator==(const VolumeClaim&, const VolumeClaim&) = default;
};

struct Volume {
  std::vector<NodeRule> reach;  ///< The nodes that can reach it.
  std::string driver;           ///< The CSI driver that attaches it, if one does.

  friend bool operator==(const Volume&, const Volume&) = default;
};

/// How many volumes a node can attach, by driver.
using VolumeLimits = std::map<std::string, std::int64_t>;

struct DisruptionBudget {
  std::string name;
  NodeRule selector;
  int allowed = 0;
};

/// In units of which `per_unit` make one, and rounded up: "1500m" is 2, or 1500 thousandths. Nonsense is 0.
std::int64_t read_quantity(std::string_view text, int per_unit = 1);
/// Whether a pod with these labels is among those of a selector.
bool selects(const NodeRule& selector, const Labels& labels);

Pod read_pod(JsonView object, const Conventions& conventions);
NodeObject read_node(JsonView object, const Conventions& conventions);
BatchJob read_job(JsonView object);
VolumeClaim read_claim(JsonView object);
Volume read_volume(JsonView object);
/// From a CSINode.
VolumeLimits read_volume_limits(JsonView object);
DisruptionBudget read_budget(JsonView object);

}  // namespace allot::kubernetes
