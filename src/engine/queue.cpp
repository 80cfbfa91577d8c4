#include "engine/queue.hpp"

#include "engine/protection.hpp"
#include "model/errors.hpp"

namespace allot::engine {
namespace {

Queue::Likeness likeness(AccountIndex owner, const Entry& entry) {
  const Job& job = *entry.job;
  return {.owner = owner,
          .demand = entry.demand(),
          .tier = entry.tier,
          .deadline = job.request.deadline,
          .has_run = entry.runs > 0,
          .array = job.request.array ? std::optional{job.request.array->array} : std::nullopt,
          .came_late = entry.in_line_since > job.submitted ? std::optional{entry.in_line_since} : std::nullopt};
}

}  // namespace

Demand Entry::demand() const {
  return {.choices = choices->id,
          .priority = job->request.priority,
          .min_runtime = job->terms.min_runtime,
          .grace = job->terms.grace,
          .time_left = time_left(),
          .preemptible = job->terms.preemptible,
          .replica = !job->request.service.empty(),
          .saving = saving_of(*job),
          .checkpoint_every = job->request.checkpoint_every,
          .may_become_protected = may_become_protected(),
          .safe_age = safe_age};
}

void Entry::note_end(const Run& ended) {
  runs = ended.attempt;
  in_line_since = std::max(in_line_since, ended.end.value());
  used += ended.end.value() - ended.start - ended.lost;
  safe_age = safe_age_after(ended);
  if (ended.last_save && !job->request.checkpoint_every) save_interval = ended.last_save->interval;
}

void Queue::add(AccountIndex leaf, AccountIndex owner, const Entry& entry) {
  by_leaf_[leaf][likeness(owner, entry)].insert(entry.age());
}

void Queue::remove(AccountIndex leaf, AccountIndex owner, const Entry& entry) {
  Lanes& lanes = by_leaf_.at(leaf);
  const auto lane = lanes.find(likeness(owner, entry));
  ensure(lane != lanes.end() && lane->second.erase(entry.age()) == 1, "a job leaves the lane that it entered");
  if (lane->second.empty()) lanes.erase(lane);
  if (lanes.empty()) by_leaf_.erase(leaf);
}

std::optional<JobId> Queue::behind(AccountIndex leaf, AccountIndex owner, const Entry& entry) const {
  const std::set<Age>& lane = by_leaf_.at(leaf).at(likeness(owner, entry));
  const auto next = lane.upper_bound(entry.age());
  return next == lane.end() ? std::nullopt : std::optional{next->job};
}

}  // namespace allot::engine
