#include "engine/queue/queue.hpp"

#include "engine/preemption/protection.hpp"
#include "model/errors.hpp"

namespace allot::engine {
namespace {

Queue::JobClass likeness(AccountIndex owner, const Entry& entry) {
  const Job& job = *entry.job;
  return {.owner = owner,
          .demand = entry.demand(),
          .tier = entry.tier,
          .deadline = job.request.deadline,
          .has_run = entry.runs > 0,
          .array = job.request.array ? std::optional{job.request.array->array} : std::nullopt,
          .came_late = entry.queued_since > job.submitted ? std::optional{entry.queued_since} : std::nullopt};
}

}  // namespace

JobDemand Entry::demand() const {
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
  queued_since = std::max(queued_since, ended.end.value());
  used += ended.end.value() - ended.start - ended.lost;
  safe_age = safe_age_after(ended);
  if (ended.last_save && !job->request.checkpoint_every) save_interval = ended.last_save->interval;
}

void Queue::add(AccountIndex leaf, AccountIndex owner, const Entry& entry) {
  by_leaf_[leaf][likeness(owner, entry)].insert(entry.age());
}

void Queue::remove(AccountIndex leaf, AccountIndex owner, const Entry& entry) {
  JobClasses& job_classes = by_leaf_.at(leaf);
  const auto job_class = job_classes.find(likeness(owner, entry));
  ensure(job_class != job_classes.end() && job_class->second.erase(entry.age()) == 1,
         "a job leaves the job class that it entered");
  if (job_class->second.empty()) job_classes.erase(job_class);
  if (job_classes.empty()) by_leaf_.erase(leaf);
}

std::optional<JobId> Queue::behind(AccountIndex leaf, AccountIndex owner, const Entry& entry) const {
  const std::set<Age>& job_class = by_leaf_.at(leaf).at(likeness(owner, entry));
  const auto next = job_class.upper_bound(entry.age());
  return next == job_class.end() ? std::nullopt : std::optional{next->job};
}

}  // namespace allot::engine
