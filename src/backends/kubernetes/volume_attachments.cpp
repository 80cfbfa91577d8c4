#include "backends/kubernetes/volume_attachments.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace allot::kubernetes {

bool VolumeAttachments::put_limits(const std::string& node, std::optional<VolumeLimits> limits) {
  if (!limits || limits->empty()) return limits_.erase(node) > 0;
  return std::exchange(limits_[node], *limits) != *limits;
}

bool VolumeAttachments::move(const Pod& pod, const std::string& from, const std::string& to) {
  if (pod.claims.empty() || from == to) return false;
  const bool was_tight = is_nearly_full(from);
  for (const std::string& name : pod.claims) {
    const std::string claim = Name{pod.name.space, name}.whole();
    if (!from.empty()) {
      Users& users = users_[from];
      users[claim].erase(pod.uid);
      if (users[claim].empty()) users.erase(claim);
    }
    if (!to.empty()) users_[to][claim].insert(pod.uid);
  }
  return was_tight || is_nearly_full(to);
}

bool VolumeAttachments::is_nearly_full(const std::string& node) const {
  const auto limits = limits_.find(node);
  const auto users = users_.find(node);
  if (limits == limits_.end() || users == users_.end()) return false;
  return std::ranges::any_of(limits->second, [&](const auto& limit) {
    return std::cmp_greater(users->second.size() + most_claims_, limit.second);
  });
}

bool VolumeAttachments::has_room(const std::string& node, const Pod& pod, const std::string& driver,
                                 const std::set<std::string>& claims, const DriverOf& driver_of) const {
  const std::int64_t limit = limits_.at(node).at(driver);
  std::int64_t attached = 0;
  std::int64_t more = std::ssize(claims);
  if (const auto users = users_.find(node); users != users_.end() && std::ssize(users->second) + more > limit) {
    for (const auto& [claim, pods] : users->second) {
      if (pods.size() == pods.count(pod.uid) || driver_of(claim) != driver) continue;
      ++attached;
      if (claims.contains(claim)) --more;
    }
  }
  return more == 0 || attached + more <= limit;
}

std::vector<NodeRule> VolumeAttachments::rules_for(const Pod& pod, const DriverOf& driver_of) const {
  most_claims_ = std::max(most_claims_, pod.claims.size());
  std::map<std::string, std::set<std::string>> wanted;  // Claims, by driver.
  for (const std::string& name : pod.claims) {
    const std::string claim = Name{pod.name.space, name}.whole();
    wanted[driver_of(claim)].insert(claim);
  }

  std::vector<NodeRule> rules;
  for (const auto& [driver, claims] : wanted) {
    LabelTest full{.comparison = Comparison::not_in};
    for (const auto& [node, limits] : limits_) {
      if (limits.contains(driver) && !has_room(node, pod, driver, claims, driver_of)) full.values.push_back(node);
    }
    if (full.values.empty()) continue;
    NodeRule& rule = rules.emplace_back();
    rule.source = fmt::format("the nodes' limit on attached volumes of {}", driver);
    rule.alternatives.emplace_back().push_back(std::move(full));
  }
  return rules;
}

}  // namespace allot::kubernetes
