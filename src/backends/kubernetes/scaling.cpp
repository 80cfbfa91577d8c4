#include "backends/kubernetes/scaling.hpp"

#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"

namespace allot::kubernetes {

void Scaling::want(const std::string& deployment, int replicas) {
  ReplicaTarget& target = targets_[deployment];
  target.replicas = replicas;
  target.is_due = true;
}

void Scaling::tend() {
  for (auto& [deployment, target] : targets_) {
    const Name name = Name::from(deployment);
    // The replica that allot has chosen must be gone first, or else the ReplicaSet would take one of its own choice.
    if (!target.is_due || target.is_under_way || context_.asking.contains(name.space)) continue;
    target.is_due = false;
    target.is_under_way = true;
    context_.orders.add({[name, &wanted = target] { return scale_request(name, wanted.replicas); },
                         [&wanted = target](const Reply& reply) {
                           wanted.trouble = reply.trouble;
                           wanted.is_under_way = reply.may_pass();
                           return reply.may_pass();
                         }});
  }
}

std::vector<std::string> Scaling::gaps() const {
  std::vector<std::string> found;
  for (const auto& [deployment, target] : targets_) {
    if (target.trouble.empty()) continue;
    found.push_back(fmt::format("the Deployment {} is not scaled to {}, since {}; allot tries again each minute",
                                deployment, target.replicas, target.trouble));
  }
  return found;
}

}  // namespace allot::kubernetes
