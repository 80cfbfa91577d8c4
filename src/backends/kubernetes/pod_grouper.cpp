#include "backends/kubernetes/pod_grouper.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "os/clocks.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// Empty if the text does not begin so.
std::string after(const std::string& start, const std::string& text) {
  return text.starts_with(start) ? text.substr(start.size()) : "";
}

}  // namespace

std::string PodGrouper::group_in(const std::string& id) { return after(id_of_group(Name::from(id).space, ""), id); }

std::optional<Address> PodGrouper::sort(const PodPtr& pod, const std::string& id) {
  const PodRequirements& requirements = *pod->requirements;
  // A pod's labels may have been changed since it was given its id.
  const std::string group = id.empty() ? requirements.group : group_in(id);
  Address address = alone(*pod);
  if (pod->owner.kind == "Job") {
    const BatchJob* job = cache_.job_of(*pod);
    // Jobs and pods come by different watches.
    if (job == nullptr && cache_.sees_jobs() && id.empty() && os::uptime() < pod->first_seen + 5s) return std::nullopt;
    Family& family = families_[pod->owner.uid];
    family.created = std::min(family.created, job == nullptr ? pod->created : job->created);
    family.last_seen = os::uptime();
    address = {id_of({pod->name.space, pod->owner.name}), Form::slot, family.created};

    if (requirements.index && (job == nullptr || job->is_gang)) {
      address.form = Form::gang;
    } else if (requirements.index) {
      address.id += fmt::format("/{}", *requirements.index);
    } else if (group.empty()) {
      const std::size_t slot = id.empty() ? free_slot(family) : read_quantity(after(address.id + '/', id));
      family.slots.resize(std::max(family.slots.size(), slot + 1));
      family.slots[slot] = pod;
      if (slot > 0) address.id += fmt::format("/{}", slot);
    }
  }
  if (!group.empty()) {
    address.id = id_of_group(pod->name.space, group);
    address.form = Form::group;
  }
  if (!id.empty()) address.id = id;
  return address;
}

Address PodGrouper::alone(const Pod& pod) {
  return {fmt::format("{}/pod/{}", pod.name.space, pod.name.name), Form::pod, pod.created};
}

/// One whose job waits for a replacement comes before one whose job has ended.
std::size_t PodGrouper::free_slot(const Family& family) {
  auto slot = std::ranges::find_if(family.slots, [](const PodPtr& pod) { return pod && pod->was_cut_short; });
  if (slot == family.slots.end())
    slot = std::ranges::find_if(family.slots, [](const PodPtr& pod) { return !pod || !pod->is_active(); });
  return slot - family.slots.begin();
}

void PodGrouper::prune() {
  const Duration now = os::uptime();
  if (now < next_pruning_) return;
  next_pruning_ = now + 1min;
  for (const auto& [uid, pod] : cache_.pods()) {
    const auto family = pod->is_live() ? families_.find(pod->owner.uid) : families_.end();
    if (family != families_.end()) family->second.last_seen = now;
  }
  std::erase_if(families_, [&](const auto& one) { return now > one.second.last_seen + 1min + longest_back_off; });
}

}  // namespace allot::kubernetes
