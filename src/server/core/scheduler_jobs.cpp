// The Scheduler's changes to jobs.

#include <ranges>
#include <utility>

#include "model/errors.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/jobs/job_events.hpp"
#include "server/jobs/job_names.hpp"
#include "server/services/autoscaler.hpp"

namespace allot::server {

void enqueue(Engine& engine, Job job) {
  job.request.after.erase_if([&](JobId earlier) { return engine.find(earlier) == nullptr; });
  engine.submit(std::move(job));
}

JobRecord Scheduler::record_of(JobId job) const { return store_.job(job).value(); }

void Scheduler::submit(const std::vector<Job>& jobs, const JobCommand& command, JobRecord record) {
  change([&] {
    record.command = store_.add(command);
    record.job = jobs.front();
    announce(submitted_event(record.job, jobs.size()));
    add_job(record);
    BulkChange rest{.kind = BulkChange::Kind::submit, .array = record.job.id};
    for (const Job& job : jobs | std::views::drop(1)) {
      rest.jobs.push_back(job.id);
      rest.indexes.push_back(job.request.array.value().index);
    }
    if (!rest.jobs.empty()) make(std::move(rest));
  });
}

void Scheduler::add_job(const JobRecord& record) {
  store_.put(record);
  has_ended(record.state) ? announce(withdrawn_event(record)) : enqueue(mutable_engine(), record.job);
  if (!record.job.request.service.empty()) mutable_autoscaler().enlist(record, engine().policy());
}

void Scheduler::make(BulkChange bulk) {
  change([&] {
    const BulkChange slice = bulk.take_slice();
    if (!bulk.jobs.empty()) backlog_.put(bulk);
    apply(slice);
  });
}

void Scheduler::work_off_backlog() {
  std::optional<BulkChange> rest = backlog_.take();
  if (!rest) return;
  BulkChange slice = rest->take_slice();
  // Jobs may have ended since it began, or have been lost in a repair.
  if (slice.kind != BulkChange::Kind::submit) {
    std::erase_if(slice.jobs, [&](JobId job) { return has_ended(store_.state_of(job).value_or(JobState::cancelled)); });
  } else if (!store_.job(slice.array)) {
    return;
  }
  if (!rest->jobs.empty()) backlog_.put(*rest);
  apply(slice);
}

void Scheduler::apply(const BulkChange& slice) {
  using Kind = BulkChange::Kind;
  if (slice.kind == Kind::submit) {
    JobRecord record = record_of(slice.array);
    for (std::size_t i = 0; i < slice.jobs.size(); ++i) {
      record.job.id = slice.jobs[i];
      record.job.request.array.value().index = slice.indexes.at(i);
      backend_.remove_log(record.job.id);  // One that a restore has left behind.
      add_job(record);
    }
  } else if (slice.kind == Kind::cancel) {
    for (const JobId job : slice.jobs) cancel_job(job, slice.words);
  } else if (slice.kind == Kind::drop) {
    for (const JobId job : slice.jobs) {
      mutable_engine().withdraw(job, now());  // An engine that was built since has it again.
      drop_job(job, slice.words, now());
    }
  } else if (slice.kind == Kind::priority) {
    edit_jobs(slice.jobs, [&](JobRecord& record) {
      const auto refusal =
          mutable_engine().set_priority(record.job.id, slice.priority, Authority::administrator, now());
      ensure(!refusal, "an administrator may set any priority");
      record.job.request.priority = slice.priority;
    });
  } else {
    edit_jobs(slice.jobs, [&](JobRecord& record) {
      record.job.on_hold = slice.kind == Kind::hold;
      mutable_engine().set_on_hold(record.job.id, record.job.on_hold, now());
      if (slice.kind == Kind::release) record.held_by = record.message = "";
      if (slice.kind == Kind::hold && slice.words != record.job.request.user) record.held_by = slice.words;
    });
  }
}

void Scheduler::cancel(const std::vector<JobId>& jobs, const std::string& why) {
  make({.kind = BulkChange::Kind::cancel, .jobs = jobs, .words = why});
}

void Scheduler::cancel_job(JobId id, const std::string& why) {
  JobRecord job = record_of(id);
  job.message = why;
  if (const Run* run = engine().run_of(id)) {
    store_.put(job);
    stop(run->id, Outcome::cancelled);
    return;
  }
  job.state = JobState::cancelled;
  job.ended = now();
  store_.put(job);
  announce(withdrawn_event(job));
  record_dropped(mutable_engine().withdraw(id, now()), job);
  if (cluster_sync_) cluster_sync_->reconsider(id);
}

void Scheduler::record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause) {
  if (dropped.size() > BulkChange::slice_size && !has_backlog()) {
    backlog_.put({.kind = BulkChange::Kind::drop, .jobs = dropped, .words = dependency_message(cause)});
    return;
  }
  for (const JobId id : dropped) drop_job(id, dependency_message(cause), cause.ended.value());
}

void Scheduler::drop_job(JobId id, const std::string& why, Time time) {
  JobRecord job = record_of(id);
  job.state = JobState::cancelled;
  job.ended = time;
  job.message = why;
  store_.put(job);
  announce(withdrawn_event(job));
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
  make({.kind = BulkChange::Kind::hold, .jobs = jobs, .words = user});
}

void Scheduler::release(const std::vector<JobId>& jobs) { make({.kind = BulkChange::Kind::release, .jobs = jobs}); }

void Scheduler::set_priority(const std::vector<JobId>& jobs, int priority) {
  make({.kind = BulkChange::Kind::priority, .jobs = jobs, .priority = priority});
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
    mutable_engine().amend(std::move(record.job), now());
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
