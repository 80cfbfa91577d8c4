#include "backends/kubernetes/cluster_cache.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "os/clocks.hpp"

namespace allot::kubernetes {
namespace {

/// Says whether that changed anything.
template <typename Value>
bool assign(std::map<std::string, Value>& map, const std::string& key, std::optional<Value> value) {
  if (!value) return map.erase(key) > 0;
  const auto [place, is_new] = map.try_emplace(key, *value);
  return is_new || std::exchange(place->second, *value) != *value;
}

/// Most news of a pod that runs is of no interest: that it is bound as it was told, that it has started, that it is
/// ready.
bool matters(const TrackedPod& old, const Pod& now) {
  if (old.has_ended() != now.has_ended() || old.kill_time != now.kill_time) return true;
  if (old.is_seated) return !now.node.empty() && now.node != old.lodging;
  return old.node != now.node || old.resources != now.resources || old.requirements != now.requirements;
}

/// A node that is overcommitted in one resource still takes a pod that needs none of that.
bool has_room(const Resources& excess, const Resources& need) {
  return (excess.gpus == Gpus{} || need.gpus == Gpus{}) && (excess.cpus == 0 || need.cpus == 0) &&
         (excess.memory == 0 || need.memory == 0) && excess.pods == 0;
}

}  // namespace

template <typename Change>
void ClusterCache::update(TrackedPod& pod, const Change& change) {
  const auto load_of = [&] {
    if (pod.lodging.empty() || !pod.is_live()) return std::pair{std::string{}, Load{}};
    return std::pair{pod.lodging, Load{pod.resources, pod.resources.beyond(pod.booked)}};
  };
  const auto [old_node, old] = load_of();
  change();
  const auto [node, load] = load_of();
  loads_[old_node].all -= old.all;
  loads_[old_node].unbooked -= old.unbooked;
  loads_[node].all += load.all;
  loads_[node].unbooked += load.unbooked;

  if (node != old_node || load.unbooked != old.unbooked) {
    if (old.unbooked != Resources{}) changes_.nodes.insert(old_node);
    if (load.unbooked != Resources{}) changes_.nodes.insert(node);
  }
  if (attachments_.move(pod, old_node, node)) changes_.needs = true;
  if (node == old_node || pod.repulsions.empty()) return;
  repellers_.erase(pod.uid);
  if (!node.empty()) repellers_.insert(pod.uid);
  changes_.needs = true;
}

void ClusterCache::put_pod(Pod pod) {
  PodPtr& tracked = pods_[pod.uid];
  const bool is_new = tracked == nullptr;
  if (is_new) {
    tracked = std::make_shared<TrackedPod>();
    tracked->first_seen = os::uptime();
  }
  if (pod.requirements && (is_new || matters(*tracked, pod))) changes_.pods.push_back(tracked);
  if (pod.kill_time && (!pod.has_ended() || pod.disruption != Disruption::none)) tracked->was_cut_short = true;
  update(*tracked, [&] {
    if (!pod.node.empty() && pod.node != tracked->lodging) {
      tracked->lodging = pod.node;
      tracked->booked = {};
    }
    static_cast<Pod&>(*tracked) = std::move(pod);
  });
}

void ClusterCache::remove_pod(const std::string& uid) {
  const auto found = pods_.extract(uid);
  if (!found) return;
  const PodPtr& pod = found.mapped();
  if (pod->is_live()) {
    pod->was_cut_short = true;
    if (pod->requirements) changes_.pods.push_back(pod);
  }
  update(*pod, [&] { pod->is_gone = true; });
}

void ClusterCache::put_host(const std::string& name, std::optional<NodeObject> host) {
  if (assign(hosts_, name, std::move(host))) changes_.hosts = true;
}

void ClusterCache::put_job(const std::string& name, std::optional<BatchJob> job) {
  if (assign(jobs_, name, std::move(job))) changes_.jobs.insert(name);
}

void ClusterCache::put_claim(const std::string& name, std::optional<VolumeClaim> claim) {
  if (assign(claims_, name, std::move(claim))) changes_.needs = true;
}

void ClusterCache::put_volume(const std::string& name, std::optional<Volume> volume) {
  if (assign(volumes_, name, std::move(volume))) changes_.needs = true;
}

void ClusterCache::put_volume_limits(const std::string& node, std::optional<VolumeLimits> limits) {
  if (attachments_.put_limits(node, std::move(limits))) changes_.needs = true;
}

void ClusterCache::set_sight(bool of_jobs, bool of_volumes) {
  if (of_jobs != sees_jobs_ || of_volumes != sees_volumes_) changes_.needs = true;
  sees_jobs_ = of_jobs;
  sees_volumes_ = of_volumes;
}

void ClusterCache::lodge(TrackedPod& pod, const std::string& node) {
  if (pod.node.empty()) update(pod, [&] { pod.lodging = node; });
}

void ClusterCache::book(TrackedPod& pod, const Resources& amount) {
  update(pod, [&] { pod.booked = amount; });
}

const BatchJob* ClusterCache::job_of(const Pod& pod) const {
  if (pod.owner.kind != "Job" || !sees_jobs_) return nullptr;
  const auto found = jobs_.find(pod.name.space + '/' + pod.owner.name);
  return found != jobs_.end() && found->second.uid == pod.owner.uid ? &found->second : nullptr;
}

bool ClusterCache::is_up(const std::string& node) const {
  const auto found = hosts_.find(node);
  return found != hosts_.end() && !found->second.down_since;
}

bool ClusterCache::has_failed(const std::string& node) const {
  const auto is_down = [](const auto& host) { return host.second.down_since.has_value(); };
  return !is_up(node) && 2 * std::ranges::count_if(hosts_, is_down) <= std::ssize(hosts_);
}

Resources ClusterCache::taken(const std::string& node) const {
  const auto load = loads_.find(node);
  return hosts_.at(node).node.taken + (load == loads_.end() ? Resources{} : load->second.unbooked);
}

Needs ClusterCache::needs_of(const Pod& pod) const {
  Needs needs{.choice = pod.requirements->choice, .problem = pod.requirements->unevaluated};
  add_volumes(pod, needs);
  add_repulsions(pod, needs.choice);
  if (!pod.requirements->gate.empty())
    needs.waits_for = fmt::format("its scheduling gate {} to be removed", pod.requirements->gate);
  return needs;
}

void ClusterCache::add_volumes(const Pod& pod, Needs& needs) const {
  for (const std::string& name : pod.claims) {
    const auto claim = claims_.find(pod.name.space + '/' + name);
    const auto volume = claim == claims_.end() ? volumes_.end() : volumes_.find(claim->second.volume);
    if (!sees_volumes_) {
      needs.problem = fmt::format(
          "allot cannot tell which nodes reach the volume claim {}; give it the rights to list and watch "
          "persistentvolumeclaims, persistentvolumes and csinodes",
          name);
    } else if (claim == claims_.end()) {
      needs.waits_for = fmt::format("the volume claim {} to be created", name);
    } else if (claim->second.is_for_one_pod) {
      needs.problem = fmt::format(
          "allot does not evaluate ReadWriteOncePod, which the volume claim {} has; use another access mode", name);
    } else if (volume == volumes_.end()) {
      needs.waits_for =
          fmt::format("the volume claim {} to be bound (allot binds none that has WaitForFirstConsumer)", name);
    } else {
      std::ranges::copy(volume->second.reach, std::back_inserter(needs.choice.rules));
    }
  }
  std::ranges::move(attachments_.rules_for(pod, [&](const std::string& claim) { return driver_of(claim); }),
                    std::back_inserter(needs.choice.rules));
}

std::string ClusterCache::driver_of(const std::string& claim) const {
  const auto found = claims_.find(claim);
  const auto volume = found == claims_.end() ? volumes_.end() : volumes_.find(found->second.volume);
  return volume == volumes_.end() ? "" : volume->second.driver;
}

void ClusterCache::add_repulsions(const Pod& pod, NodeChoice& choice) const {
  std::map<std::string, std::set<std::string>> barred;  // Values, by label.
  for (const std::string& uid : repellers_) {
    const TrackedPod& other = *pods_.at(uid);
    const auto host = hosts_.find(other.lodging);
    if (host == hosts_.end()) continue;
    const Labels& labels = host->second.node.labels;
    for (const Repulsion& repulsion : other.repulsions) {
      if (labels.contains(repulsion.topology) && repulsion.repels(pod.name.space, pod.requirements->labels))
        barred[repulsion.topology].insert(labels.at(repulsion.topology));
    }
  }
  for (const auto& [label, values] : barred) {
    NodeRule& rule = choice.rules.emplace_back();
    rule.source = "the podAntiAffinity of running pods, by " + label;
    LabelTest& test = rule.alternatives.emplace_back().emplace_back();
    test.label = label;
    test.comparison = Comparison::not_in;
    test.values.assign(values.begin(), values.end());
  }
}

bool ClusterCache::fits(const TrackedPod& pod) const {
  if (!is_up(pod.lodging)) return false;
  const Node& node = hosts_.at(pod.lodging).node;
  const Needs needs = needs_of(pod);
  return needs.problem.empty() && needs.waits_for.empty() && needs.choice.allows(node) &&
         has_room((loads_.at(pod.lodging).all + node.taken).beyond(node.capacity), pod.resources);
}

bool ClusterCache::could_fit(const Pod& pod) const {
  return std::ranges::any_of(hosts_, [&](const auto& host) {
    return pod.resources.fits_in(host.second.node.capacity) && pod.requirements->choice.allows(host.second.node);
  });
}

}  // namespace allot::kubernetes
