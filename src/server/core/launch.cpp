#include "server/core/launch.hpp"

#include "model/unsaved_work.hpp"
#include "server/jobs/job_paths.hpp"

namespace allot::server {
namespace {

/// Whole, and rounded down: shells do no fractions, and a job that trusts the figure is never late.
std::string whole_seconds(Duration duration) {
  return std::to_string(std::chrono::floor<std::chrono::seconds>(duration).count());
}

}  // namespace

Launch launch_of(const Run& run, const Store& store, Duration skew) {
  const JobRecord record = store.job(run.job).value();
  const Job& job = record.job;
  Launch launch{.run = run,
                .command = record.outside.empty() ? store.command(record.command) : JobCommand{},
                .grace = job.terms.grace,
                .max_loss = job.terms.max_loss,
                .account = record.account.empty() ? job.request.user : record.account,
                .request = job.request,
                .time_left = job.terms.time_limit,
                .outside = record.outside,
                .stops_without_loss = stops_without_loss(job)};
  if (launch.time_left && run.attempt > 1 && !job.request.limit_per_run) {
    for (const RunRecord& earlier : store.runs_of(job.id)) {
      if (earlier.run.end) *launch.time_left -= *earlier.run.end - earlier.run.start - earlier.run.lost;
    }
  }

  launch.command.checkpoint_dir = path_for(job, launch.command, launch.command.checkpoint_dir);
  launch.command.output = path_for(job, launch.command, launch.command.output);

  Environment& environment = launch.command.environment;
  // A job that was submitted by another job has inherited that one's variables.
  for (const char* name : {"ALLOT_ARRAY_ID", "ALLOT_ARRAY_INDEX"}) environment.erase(name);
  // Into a pipe, Python writes only when its buffer is full, and a stop would lose the rest.
  if (record.outside.empty()) environment.try_emplace("PYTHONUNBUFFERED", "1");
  environment["ALLOT_JOB_ID"] = std::to_string(number(job.id));
  environment["ALLOT_TEAM"] = run.team;
  environment["ALLOT_RUN_NUMBER"] = std::to_string(run.attempt);
  environment["ALLOT_RESUMED"] = std::to_string(run.attempt > 1 ? 1 : 0);
  environment["ALLOT_MIN_RUNTIME_END"] = whole_seconds(run.minimum_ends().time_since_epoch() + skew);
  environment["ALLOT_GRACE"] = whole_seconds(job.terms.grace);
  if (const std::optional<ArrayMember>& member = job.request.array) {
    environment["ALLOT_ARRAY_ID"] = std::to_string(number(member->array));
    environment["ALLOT_ARRAY_INDEX"] = std::to_string(member->index);
  }
  return launch;
}

}  // namespace allot::server
