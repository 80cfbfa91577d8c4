// The Scheduler's changes to jobs.

#include <utility>

#include "model/errors.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/jobs/job_events.hpp"
#include "server/jobs/job_names.hpp"
#include "server/services/autoscaler.hpp"

namespace allot::server {

void enqueue(Engine& engine, Job job) {
  std::erase_if(job.request.after, [&](JobId earlier) { return engine.find(earlier) == nullptr; });
  engine.submit(std::move(job));
}

JobRecord Scheduler::record_of(JobId job) const { return store_.job(job).value(); }

void Scheduler::submit(const std::vector<Job>& jobs, const JobCommand& command, JobRecord record) {
  change([&] {
    record.command = store_.add(command);
    announce(submitted_event(jobs.front(), jobs.size()));
    for (const Job& job : jobs) {
      record.job = job;
      store_.put(record);
      has_ended(record.state) ? announce(withdrawn_event(record)) : enqueue(mutable_engine(), job);
      if (!job.request.service.empty()) mutable_autoscaler().enlist(record, engine().policy());
    }
  });
}

void Scheduler::cancel(const std::vector<JobId>& jobs, const std::string& why) {
  change([&] {
    for (const JobId id : jobs) {
      JobRecord job = record_of(id);
      job.message = why;
      if (const Run* run = engine().run_of(id)) {
        store_.put(job);
        stop(run->id, Outcome::cancelled);
        continue;
      }
      job.state = JobState::cancelled;
      job.ended = now();
      store_.put(job);
      announce(withdrawn_event(job));
      record_dropped(mutable_engine().withdraw(id, now()), job);
      if (cluster_sync_) cluster_sync_->reconsider(id);
    }
  });
}

void Scheduler::record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause) {
  for (const JobId id : dropped) {
    JobRecord job = record_of(id);
    job.state = JobState::cancelled;
    job.ended = cause.ended;
    job.message = dependency_message(cause);
    store_.put(job);
    announce(withdrawn_event(job));
  }
}

void Scheduler::edit_jobs(const std::vector<JobId>& jobs, const std::function<void(JobRecord&)>& edit) {
  change([&] {
    for (const JobId id : jobs) {
      JobRecord record = record_of(id);
      edit(record);
      store_.put(record);
    }
  });
}

void Scheduler::hold(const std::vector<JobId>& jobs, const std::string& user) {
  edit_jobs(jobs, [&](JobRecord& record) {
    mutable_engine().set_on_hold(record.job.id, /*on_hold=*/true, now());
    record.job.on_hold = true;
    if (user != record.job.request.user) record.held_by = user;
  });
}

void Scheduler::release(const std::vector<JobId>& jobs) {
  edit_jobs(jobs, [&](JobRecord& record) {
    mutable_engine().set_on_hold(record.job.id, /*on_hold=*/false, now());
    record.job.on_hold = false;
    record.held_by = record.message = "";
  });
}

void Scheduler::set_priority(const std::vector<JobId>& jobs, int priority) {
  edit_jobs(jobs, [&](JobRecord& record) {
    const auto refusal = mutable_engine().set_priority(record.job.id, priority, Authority::administrator, now());
    ensure(!refusal, "an administrator may set any priority");
    record.job.request.priority = priority;
  });
}

void Scheduler::set_waits_for(JobId job, const std::string& what) {
  if (engine().find(job)->waits_for == what) return;
  edit_jobs({job}, [&](JobRecord& record) {
    mutable_engine().set_waits_for(job, what, now());
    record.job.waits_for = what;
  });
}

void Scheduler::amend(JobId job, const std::function<void(Job&)>& edit) {
  change([&] {
    JobRecord record = record_of(job);
    const std::string service_before = record.job.request.service;
    edit(record.job);
    store_.put(record);
    const std::string& service = record.job.request.service;
    if (!service.empty() && service != service_before) mutable_autoscaler().enlist(record, engine().policy());
    engine_is_stale_ = true;
  });
}

void Scheduler::scale_services() {
  const ReplicaKeeper keeper{
      .next_id = [&] { return store_.next_job_id(); },
      .submit = [&](const Job& job) { submit({job}, mutable_autoscaler().command_for(job, engine())); },
      .withdraw = [&](JobId job) { cancel({job}, "its service no longer needs it"); },
      .stop = [&](RunId run, Outcome outcome) { stop(run, outcome); }};
  mutable_autoscaler().scale(mutable_engine(), keeper, now());
}

}  // namespace allot::server
