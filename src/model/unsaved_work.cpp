#include "model/unsaved_work.hpp"

#include <algorithm>

namespace allot {

Saving saving_of(const Job& job) {
  const JobRequest& request = job.request;
  if (request.stateless || request.job_class == WorkloadClass::serving || !request.service.empty())
    return Saving::not_needed;
  if (!job.terms.resumable) return Saving::none;
  if (job.terms.checkpoints) return Saving::when_stopped;
  return request.checkpoint_every ? Saving::periodically : Saving::none;
}

bool resumes_after(const Job& job, Outcome outcome) {
  using enum Outcome;
  return job.terms.resumable && outcome != cancelled && outcome != idle && outcome != time_limit;
}

bool may_become_protected(const Job& job, std::optional<Duration> time_left) {
  if (stops_without_loss(job)) return false;
  Duration most = time_left.value_or(unlimited);
  if (saving_of(job) == Saving::periodically && job.request.saves_on_time) {
    most = std::min(most, *job.request.checkpoint_every);
  }
  return most > job.terms.max_loss;
}

Duration unsaved_work(const Job& job, const Run& run, Time time) {
  if (stops_without_loss(job)) return {};
  return std::max(time - unsaved_since(run), Duration{});
}

}  // namespace allot
