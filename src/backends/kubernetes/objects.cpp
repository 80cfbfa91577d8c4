#include "backends/kubernetes/objects.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <csignal>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "backends/kubernetes/selectors.hpp"
#include "gpus/models.hpp"

namespace allot::kubernetes {
namespace {

constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";

constexpr std::size_t longest_label = 63;
constexpr const char* namespace_label = "kubernetes.io/metadata.name";

/// For each fact about a node, the first of these labels that it has.
constexpr std::array model_labels{"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
                                  "karpenter.k8s.aws/instance-gpu-name"};
constexpr std::array gpu_mebibytes_labels{"nvidia.com/gpu.memory", "karpenter.k8s.aws/instance-gpu-memory"};
constexpr std::array rack_labels{"allot/rack",
                                 "topology.kubernetes.io/rack",
                                 "nvidia.com/gpu.clique",
                                 "cloud.google.com/gce-topology-subblock",
                                 "topology.k8s.aws/network-node-layer-3",
                                 "topology.kubernetes.io/zone"};

/// The older types of disk, and the CSI drivers that now attach them.
constexpr std::array<std::pair<const char*, const char*>, 4> migrated_disks{
    {{"awsElasticBlockStore", "ebs.csi.aws.com"},
     {"gcePersistentDisk", "pd.csi.storage.gke.io"},
     {"azureDisk", "disk.csi.azure.com"},
     {"cinder", "cinder.csi.openstack.org"}}};

std::string first_of(const Labels& labels, const auto& keys) {
  for (const auto& key : keys) {
    if (const auto found = labels.find(key); found != labels.end()) return found->second;
  }
  return "";
}

JsonView condition_of(JsonView status, std::string_view type) {
  for (const JsonView& condition : status["conditions"].items()) {
    if (condition["type"].view() == type) return condition;
  }
  return {};
}

bool holds(JsonView condition) { return condition["status"].view() == "True"; }

Resources larger(const Resources& a, const Resources& b) { return a + b.beyond(a); }

/// Adds up what a pod asks for, as the kubelet will.
class ResourceRequests {
 public:
  explicit ResourceRequests(const Conventions& conventions) : conventions_{conventions} {}

  Resources of_pod(JsonView spec) {
    Resources sidecars;
    Resources starting;
    for (const JsonView& container : spec["initContainers"].items()) {
      const Resources own = read(container["resources"]["requests"]);
      starting = larger(starting, sidecars + own);
      if (container["restartPolicy"].view() == "Always") sidecars += own;
    }
    Resources running = sidecars;
    for (const JsonView& container : spec["containers"].items()) running += read(container["resources"]["requests"]);
    return larger(larger(starting, running), read(spec["resources"]["requests"])) + read(spec["overhead"]) +
           Resources{.pods = 1};
  }

  /// One of the resources that were asked for and that allot does not count.
  [[nodiscard]] const std::string& uncounted() const { return uncounted_; }

 private:
  Resources read(JsonView amounts) {
    Resources resources;
    for (const auto& [name, amount] : amounts.fields()) {
      if (name == "cpu") {
        resources.cpus = read_quantity(amount.view(), 1000);
      } else if (name == "memory") {
        resources.memory = read_quantity(amount.view());
      } else if (name == conventions_.gpu_resource) {
        resources.gpus = Gpus{std::min(read_quantity(amount.view()), no_limit.count())};
      } else if (!conventions_.ignored_resources.contains(name) && read_quantity(amount.view()) > 0) {
        uncounted_ = name;
      }
    }
    return resources;
  }

  const Conventions& conventions_;
  std::string uncounted_;
};

std::string unevaluated_field(JsonView spec) {
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    if (!spec["affinity"][kind][required].items().empty()) return fmt::format("a required {}", kind);
  }
  for (const JsonView& constraint : spec["topologySpreadConstraints"].items()) {
    if (constraint["whenUnsatisfiable"].view() != "ScheduleAnyway")
      return "topologySpreadConstraints with DoNotSchedule";
  }
  if (!spec["resourceClaims"].items().empty()) return "resourceClaims";
  for (const char* kind : {"initContainers", "containers"}) {
    for (const JsonView& container : spec[kind].items()) {
      const auto is_on_host = [](const JsonView& port) { return port["hostPort"].integer().value_or(0) > 0; };
      if (std::ranges::any_of(container["ports"].items(), is_on_host)) return "a hostPort";
    }
  }
  for (const JsonView& volume : spec["volumes"].items()) {
    for (const char* kind : {"awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "iscsi", "rbd"}) {
      if (volume[kind].exists()) return fmt::format("a volume of the type {}", kind);
    }
  }
  return "";
}

Labels read_settings(JsonView object) {
  Labels settings;
  for (const auto& [key, value] : object["metadata"]["annotations"].fields()) {
    if (key.starts_with(key_prefix)) settings.emplace(key.substr(key_prefix.size()), value.view());
  }
  return settings;
}

PodRequirements read_requirements(JsonView object, const Pod& pod, const std::string& uncounted) {
  const JsonView spec = object["spec"];
  PodRequirements requirements{.labels = read_labels(object["metadata"]["labels"])};
  requirements.settings = read_settings(object);
  requirements.choice = read_choice(spec);
  for (const auto& [key, value] : object["metadata"]["annotations"].fields()) {
    if (key.starts_with(mark_prefix)) requirements.marks.emplace(key, value.view());
    if (key == "batch.kubernetes.io/job-completion-index")
      requirements.index = static_cast<int>(std::min<std::int64_t>(read_quantity(value.view()), no_limit.count()));
  }
  requirements.index_failures =
      read_quantity(object["metadata"]["annotations"]["batch.kubernetes.io/job-index-failure-count"].view());
  for (const auto& [key, field] :
       {std::pair{"group", &requirements.group}, std::pair{"group-size", &requirements.group_size}}) {
    const auto setting = requirements.settings.extract(key);
    *field = setting ? setting.mapped() : first_of(requirements.labels, std::array{std::string{key_prefix} + key});
  }
  if (const auto hash = requirements.labels.find("pod-template-hash"); pod.owner.kind == "ReplicaSet" &&
                                                                       hash != requirements.labels.end() &&
                                                                       pod.owner.name.ends_with('-' + hash->second)) {
    requirements.deployment = pod.owner.name.substr(0, pod.owner.name.size() - hash->second.size() - 1);
    requirements.revision = hash->second;
  }
  if (const auto gates = spec["schedulingGates"].items(); !gates.empty())
    requirements.gate = gates.front()["name"].view();

  if (const std::string field = unevaluated_field(spec); !field.empty()) {
    requirements.unevaluated = fmt::format("allot does not evaluate {}; do without, or use another scheduler", field);
  } else if (requirements.group.size() > longest_label || requirements.group.find('/') != std::string::npos) {
    requirements.group.clear();
    requirements.unevaluated =
        fmt::format("{}group must be as a label's value: up to {} letters, with no '/'", key_prefix, longest_label);
  } else if (!uncounted.empty()) {
    requirements.unevaluated = fmt::format(
        "allot does not count the resource {0}; do without, or ask an administrator for --ignore-resource {0}",
        uncounted);
  }
  return requirements;
}

std::string main_container_of(JsonView spec, const Conventions& conventions) {
  std::string name;
  for (const JsonView& container : spec["containers"].items()) {
    if (container["resources"]["requests"][conventions.gpu_resource].exists()) return container["name"].text();
    if (name.empty() || container["name"].view() == "main") name = container["name"].view();
  }
  return name;
}

std::vector<Repulsion> read_repulsions(JsonView spec, const std::string& space) {
  std::vector<Repulsion> repulsions;
  for (const JsonView& term : spec["affinity"]["podAntiAffinity"][required].items()) {
    Repulsion& repulsion = repulsions.emplace_back();
    repulsion.selector = read_label_selector(term["labelSelector"]);
    repulsion.topology = term["topologyKey"].view();
    repulsion.more_namespaces = read_label_selector(term["namespaceSelector"]);
    // allot does not see the other labels of namespaces, so it errs on the side of keeping pods apart.
    for (std::vector<LabelTest>& tests : repulsion.more_namespaces.alternatives)
      std::erase_if(tests, [](const LabelTest& test) { return test.label != namespace_label; });
    repulsion.namespaces = term["namespaces"].texts();
    if (repulsion.namespaces.empty() && !term["namespaceSelector"].exists()) repulsion.namespaces.push_back(space);
  }
  return repulsions;
}

void read_status(JsonView status, Pod& pod) {
  const std::string_view phase = status["phase"].view();
  if (phase == "Running" || phase == "Unknown") pod.phase = Phase::running;
  if (phase == "Succeeded") pod.phase = Phase::succeeded;
  if (phase == "Failed") pod.phase = Phase::failed;
  if (!pod.requirements) return;

  const JsonView scheduled = condition_of(status, "PodScheduled");
  if (holds(scheduled)) pod.scheduled = scheduled["lastTransitionTime"].time();
  if (pod.node.empty()) pod.why_pending = scheduled["message"].view();
  if (const JsonView target = condition_of(status, "DisruptionTarget"); holds(target)) {
    const std::string_view reason = target["reason"].view();
    const bool was_asked = reason == "EvictionByEvictionAPI" || reason == "PreemptionByScheduler";
    pod.disruption = was_asked ? Disruption::evicted : Disruption::node_lost;
  }
  if (!pod.has_ended()) return;
  for (const char* kind : {"containerStatuses", "initContainerStatuses"}) {
    for (const JsonView& container : status[kind].items()) {
      const JsonView end = container["state"]["terminated"];
      if (!end.exists()) continue;
      if (pod.exit_code.value_or(0) == 0) pod.exit_code = static_cast<int>(end["exitCode"].integer().value_or(0));
      pod.finished = std::max(pod.finished, end["finishedAt"].time());
    }
  }
}

std::string metrics_url_of(JsonView pod) {
  constexpr std::int64_t usual_port = 9400;
  const std::string address = pod["status"]["podIP"].text();
  if (address.empty()) return "";
  const std::vector<JsonView> containers = pod["spec"]["containers"].items();
  const std::vector<JsonView> ports = containers.empty() ? containers : containers.front()["ports"].items();
  return fmt::format("http://{}:{}/metrics", address.find(':') == std::string::npos ? address : '[' + address + ']',
                     ports.empty() ? usual_port : ports.front()["containerPort"].integer().value_or(usual_port));
}

/// "1,3-5" has four.
std::int64_t count_of_indexes(const std::string& ranges) {
  std::int64_t count = 0;
  for (const auto range : absl::StrSplit(ranges, ',', absl::SkipEmpty{})) {
    const std::pair<std::string, std::string> ends = absl::StrSplit(range, '-');
    count += ends.second.empty() ? 1 : read_quantity(ends.second) - read_quantity(ends.first) + 1;
  }
  return count;
}

/// The action of the first rule of a podFailurePolicy that matches an evicted pod, which SIGTERM has ended.
std::string_view action_on_eviction(JsonView policy) {
  const auto is_disruption = [](const JsonView& pattern) {
    return pattern["type"].view() == "DisruptionTarget" && pattern["status"].view() != "False";
  };
  const auto is_of_sigterm = [](const JsonView& code) { return code.integer() == 128 + SIGTERM; };
  for (const JsonView& rule : policy["rules"].items()) {
    const JsonView codes = rule["onExitCodes"];
    const bool is_listed = std::ranges::any_of(codes["values"].items(), is_of_sigterm);
    if (codes.exists() ? is_listed == (codes["operator"].view() == "In")
                       : std::ranges::any_of(rule["onPodConditions"].items(), is_disruption)) {
      return rule["action"].view();
    }
  }
  return "Count";
}

void read_failure_limits(JsonView spec, JsonView status, BatchJob& job) {
  const std::string_view action = action_on_eviction(spec["podFailurePolicy"]);
  if (action == "Ignore") return;
  const std::int64_t left = spec["backoffLimit"].integer().value_or(plenty) - status["failed"].integer().value_or(0);
  job.spare_evictions = action == "FailJob" ? 0 : left;
  job.failures_per_index = action == "FailIndex" ? 0 : spec["backoffLimitPerIndex"].integer().value_or(plenty);
}

}  // namespace

std::int64_t read_quantity(std::string_view text, int per_unit) {
  // Beyond any node, and small enough that sums of them cannot overflow.
  constexpr long double most = 1LL << 48;
  double digits = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), digits);
  if (error != std::errc{} || !(digits > 0)) return 0;
  const std::string_view suffix = text.substr(end - text.data());
  long double value = static_cast<long double>(digits) * per_unit;
  if (suffix.size() == 2 && suffix.back() == 'i') {
    value *= std::pow(1024.0L, std::string_view{"KMGTPE"}.find(suffix.front()) + 1);
  } else if (const std::size_t place = std::string_view{"num kMGTPE"}.find(suffix); suffix.size() == 1 && place < 10) {
    value = place < 3 ? value / std::pow(1000.0L, 3 - place) : value * std::pow(1000.0L, place - 3);
  }
  // A decimal fraction has no exact double, and its last bit must not round the whole up.
  return static_cast<std::int64_t>(std::ceil(std::min(value, most) * (1 - 1e-15L)));
}

bool selects(const NodeRule& selector, const Labels& labels) { return selector.is_met_by(Node{.labels = labels}); }

bool Repulsion::repels(const std::string& space, const Labels& labels) const {
  return (std::ranges::count(namespaces, space) > 0 || selects(more_namespaces, {{namespace_label, space}})) &&
         selects(selector, labels);
}

Pod read_pod(JsonView object, const Conventions& conventions) {
  const JsonView metadata = object["metadata"];
  const JsonView spec = object["spec"];
  ResourceRequests requests{conventions};
  Pod pod;
  pod.uid = metadata["uid"].view();
  pod.name.space = metadata["namespace"].view();
  pod.name.name = metadata["name"].view();
  pod.resources = requests.of_pod(spec);
  pod.node = spec["nodeName"].view();
  pod.repulsions = read_repulsions(spec, pod.name.space);
  for (const JsonView& volume : spec["volumes"].items()) {
    if (const JsonView claim = volume["persistentVolumeClaim"]; claim.exists())
      pod.claims.push_back(claim["claimName"].text());
    if (volume["ephemeral"].exists()) pod.claims.push_back(pod.name.name + '-' + volume["name"].text());
  }
  for (const JsonView& owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].is_true()) pod.owner = {owner["kind"].text(), owner["name"].text(), owner["uid"].text()};
  }
  if (pod.owner.kind == "DaemonSet" && pod.name.space + '/' + pod.owner.name == conventions.exporters)
    pod.metrics_url = metrics_url_of(object);
  if (spec["schedulerName"].view() == conventions.scheduler_name ||
      (conventions.observes && pod.resources.gpus > Gpus{})) {
    pod.version = metadata["resourceVersion"].view();
    pod.created = metadata["creationTimestamp"].time().value_or(Time{});
    pod.kill_time = metadata["deletionTimestamp"].time();

    pod.requirements = read_requirements(object, pod, requests.uncounted());
    pod.requirements->container = main_container_of(spec, conventions);
  }
  read_status(object["status"], pod);
  return pod;
}

NodeObject read_node(JsonView object, const Conventions& conventions) {
  NodeObject host;
  Node& node = host.node;
  node.name = object["metadata"]["name"].view();
  node.labels = read_labels(object["metadata"]["labels"]);
  const JsonView status = object["status"];
  const JsonView allocatable = status["allocatable"];
  const Gpus healthy{read_quantity(allocatable[conventions.gpu_resource].view())};
  node.capacity = {.gpus = std::max(healthy, Gpus{read_quantity(status["capacity"][conventions.gpu_resource].view())}),
                   .cpus = read_quantity(allocatable["cpu"].view(), 1000),
                   .memory = read_quantity(allocatable["memory"].view()),
                   .pods = read_quantity(allocatable["pods"].view())};
  node.taken.gpus = node.capacity.gpus - healthy;

  if (const std::string pool = first_of(node.labels, std::array{conventions.pool_label}); !pool.empty())
    node.pool = pool;
  node.model = gpus::model_of(absl::AsciiStrToUpper(first_of(node.labels, model_labels)));
  if (const Bytes mebibytes = read_quantity(first_of(node.labels, gpu_mebibytes_labels)); mebibytes > 0)
    node.gpu_memory = std::min(mebibytes, plenty >> 20) << 20;
  node.rack = first_of(node.labels, rack_labels);
  if (std::string data = first_of(node.labels, std::array{"allot/data"}); !data.empty())
    node.data.push_back(std::move(data));

  const JsonView ready = condition_of(status, "Ready");
  if (!holds(ready)) host.down_since = ready["lastTransitionTime"].time().value_or(Time{});
  for (const JsonView& item : object["spec"]["taints"].items()) {
    Taint taint{.key = item["key"].text(), .value = item["value"].text(), .effect = item["effect"].text()};
    const bool says_down = taint.key == "node.kubernetes.io/not-ready" || taint.key == "node.kubernetes.io/unreachable";
    if (taint.effect != "PreferNoSchedule" && !(says_down && host.down_since)) node.taints.push_back(std::move(taint));
  }
  // A controller adds this taint too, a moment later.
  const Taint cordon{.key = "node.kubernetes.io/unschedulable", .effect = "NoSchedule"};
  std::erase(node.taints, cordon);
  if (object["spec"]["unschedulable"].is_true()) node.taints.push_back(cordon);
  return host;
}

BatchJob read_job(JsonView object) {
  const JsonView spec = object["spec"];
  const JsonView status = object["status"];
  const std::int64_t completions = spec["completions"].integer().value_or(1);
  const auto is = [&](std::string_view type) { return holds(condition_of(status, type)); };
  BatchJob job{.uid = object["metadata"]["uid"].text()};
  job.created = object["metadata"]["creationTimestamp"].time().value_or(Time{});
  job.settings = read_settings(object);
  job.scheduler = spec["template"]["spec"]["schedulerName"].view();
  job.parallelism = static_cast<int>(spec["parallelism"].integer().value_or(1));
  job.is_gang = spec["completionMode"].view() == "Indexed" && job.parallelism >= completions;
  job.unfinished = static_cast<int>(completions - status["succeeded"].integer().value_or(0) -
                                    count_of_indexes(status["failedIndexes"].text()));
  job.is_over = is("Complete") || is("Failed") || is("FailureTarget") || is("SuccessCriteriaMet") ||
                object["metadata"]["deletionTimestamp"].exists();
  read_failure_limits(spec, status, job);
  return job;
}

VolumeClaim read_claim(JsonView object) {
  const bool is_usable =
      object["status"]["phase"].view() == "Bound" && !object["metadata"]["deletionTimestamp"].exists();
  return {.volume = is_usable ? object["spec"]["volumeName"].text() : "",
          .is_for_one_pod = std::ranges::count(object["spec"]["accessModes"].texts(), "ReadWriteOncePod") > 0};
}

Volume read_volume(JsonView object) {
  const std::string_view name = object["metadata"]["name"].view();
  Volume volume{.driver = object["spec"]["csi"]["driver"].text()};
  for (const auto& [kind, driver] : migrated_disks) {
    if (object["spec"][kind].exists()) volume.driver = driver;
  }
  std::vector<NodeRule>& rules = volume.reach;
  if (const JsonView affinity = object["spec"]["nodeAffinity"]["required"]; affinity.exists())
    rules.push_back(read_node_selector(affinity, fmt::format("the node affinity of volume {}:", name)));
  for (const char* label : {"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}) {
    const std::string places = object["metadata"]["labels"][label].text();
    if (places.empty()) continue;
    LabelTest test{.label = label};
    test.values = absl::StrSplit(places, "__");
    NodeRule& rule = rules.emplace_back();
    rule.source = fmt::format("the label {}={} of volume {}", label, places, name);
    rule.alternatives.emplace_back().push_back(std::move(test));
  }
  return volume;
}

VolumeLimits read_volume_limits(JsonView object) {
  VolumeLimits limits;
  for (const JsonView& driver : object["spec"]["drivers"].items()) {
    if (const auto count = driver["allocatable"]["count"].integer()) limits[driver["name"].text()] = *count;
  }
  return limits;
}

DisruptionBudget read_budget(JsonView object) {
  DisruptionBudget budget{.name = object["metadata"]["name"].text()};
  budget.selector = read_label_selector(object["spec"]["selector"]);
  budget.allowed = static_cast<int>(object["status"]["disruptionsAllowed"].integer().value_or(0));
  return budget;
}

}  // namespace allot::kubernetes
