#include "engine/queue/dependencies.hpp"

namespace allot::engine {

void Dependencies::add(JobId job, const std::vector<JobId>& after) {
  for (const JobId earlier : after) {
    if (unfinished_[job].insert(earlier).second) dependents_[earlier].push_back(job);
  }
}

std::vector<JobId> Dependencies::unfinished(JobId job) const {
  const auto found = unfinished_.find(job);
  if (found == unfinished_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

std::vector<JobId> Dependencies::finish(JobId job) {
  std::vector<JobId> freed;
  const auto dependents = dependents_.extract(job);
  if (dependents.empty()) return freed;
  for (const JobId dependent : dependents.mapped()) {
    const auto waits_for = unfinished_.find(dependent);
    if (waits_for == unfinished_.end()) continue;
    waits_for->second.erase(job);
    if (!waits_for->second.empty()) continue;
    unfinished_.erase(waits_for);
    freed.push_back(dependent);
  }
  return freed;
}

std::vector<JobId> Dependencies::fail(JobId job) {
  unfinished_.erase(job);
  std::vector<JobId> failed{job};
  for (std::size_t i = 0; i < failed.size(); ++i) {
    const auto dependents = dependents_.extract(failed[i]);
    if (dependents.empty()) continue;
    for (const JobId dependent : dependents.mapped()) {
      if (unfinished_.erase(dependent) > 0) failed.push_back(dependent);
    }
  }
  return {failed.begin() + 1, failed.end()};
}

}  // namespace allot::engine
