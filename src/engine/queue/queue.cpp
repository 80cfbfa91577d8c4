#include "engine/queue/queue.hpp"

#include "model/errors.hpp"

namespace allot::engine {
namespace {

void note_change(JobClass& job_class) {
  ++job_class.changes;
  job_class.first = job_class.jobs.front().key;
  job_class.easiest = job_class.jobs.summary();
}

auto place_of(Queue::JobClasses& job_classes, const JobClass::Key& key) {
  return std::ranges::lower_bound(job_classes, key, {}, &Queue::JobClasses::value_type::first);
}

}  // namespace

JobClass::Key Queue::key_of(const Entry& entry, AccountIndex owner, const Privileges& privileges) {
  const Job& job = *entry.job;
  JobClass::Key key{.owner = owner,
                    .choices = entry.choices,
                    .tier = entry.tier,
                    .saving = saving_of(job),
                    .preemptible = job.terms.preemptible,
                    .may_become_protected = entry.may_become_protected(),
                    .is_replica = entry.is_replica(),
                    .grace = job.terms.grace};
  if (entry.runs == 0 && privileges.may_be_express(job)) key.express_for = job.terms.min_runtime;
  if (job.request.array && job.request.array->max_running) key.set_apart_by = job.request.array->array;
  // An array has the id of its first job.
  if (entry.is_backfilled) key.set_apart_by = JobId{-number(job.id)};
  return key;
}

const JobClass& Queue::add(const Account& owner, const JobClass::Key& key, const Entry& entry) {
  count(owner, entry.job->gpus(), Side::in);
  JobClasses& job_classes = *branches_[owner.leaf].job_classes;
  if (job_classes.empty()) leaves_[owner.pool].insert(owner.leaf);
  auto place = place_of(job_classes, key);
  if (place == job_classes.end() || place->first != key) place = job_classes.emplace(place, key, JobClass{});
  JobClass& job_class = place->second;
  job_class.gpus = entry.job->gpus();
  job_class.is_backfilled = entry.is_backfilled;
  job_class.jobs.insert(PlaceInClass::of(*entry.job), entry.demand(entry.tier != Tier::best_effort));
  note_change(job_class);
  return job_class;
}

void Queue::remove(const Account& owner, const JobClass::Key& key, const Entry& entry) {
  count(owner, entry.job->gpus(), Side::out);
  JobClasses& job_classes = *branches_[owner.leaf].job_classes;
  const auto job_class = place_of(job_classes, key);
  ensure(job_class != job_classes.end() && job_class->first == key, "a job leaves the job class that it entered");
  job_class->second.jobs.erase(PlaceInClass::of(*entry.job));
  job_class->second.jobs.empty() ? void(job_classes.erase(job_class)) : note_change(job_class->second);
  if (job_classes.empty()) leaves_[owner.pool].erase(owner.leaf);
}

const Queue::JobClasses& Queue::job_classes(AccountIndex leaf) const {
  static const JobClasses none;
  return waiting(leaf).jobs > 0 ? *branches_[leaf].job_classes : none;
}

void Queue::count(const Account& owner, Gpus gpus, Side side) {
  places_ += sign(side);
  for (const AccountIndex account : owner.path) {
    Waiting& waiting = branches_.grown_to(account).waiting;
    waiting.jobs += sign(side);
    waiting.gpus += sign(side) * gpus;
  }
}

}  // namespace allot::engine
