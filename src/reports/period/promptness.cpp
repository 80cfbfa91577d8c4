#include "reports/period/promptness.hpp"

#include <algorithm>

#include "reports/period/stretches.hpp"

namespace allot {
namespace {

std::size_t place_of(const History& history, JobId job) {
  return std::ranges::lower_bound(history.jobs, job, {}, &HistoryJob::id) - history.jobs.begin();
}

/// Time on hold is no wait. A job that was held again after it had started was ready by then.
Time ready_since(const History& history, const HistoryJob& job, const Run* first) {
  Time ready = std::min(job.ready_since.value_or(job.submitted), wanted_during(history, job).until);
  if (first != nullptr && ready > first->start) ready = job.submitted;
  for (const JobId id : job.request.after) {
    const std::size_t place = place_of(history, id);
    const bool is_known = place < history.jobs.size() && history.jobs[place].id == id;
    if (is_known) ready = std::max(ready, wanted_during(history, history.jobs[place]).until);
  }
  return ready;
}

std::optional<bool> deadline_was_met(const Span& counted, const HistoryJob& job) {
  const std::optional<Time> deadline = job.request.deadline;
  if (!deadline) return std::nullopt;
  const bool ended_in_time = job.ended && job.ended <= deadline;
  if (!lies_in(counted, ended_in_time ? *job.ended : *deadline)) return std::nullopt;
  if (ended_in_time && job.state == JobState::cancelled) return std::nullopt;
  return ended_in_time && job.state == JobState::finished;
}

}  // namespace

std::vector<Promptness> promptness_of_jobs(const History& history, const Span& counted, Duration stop_cost) {
  std::vector<Promptness> all(history.jobs.size());
  for (const HistoryRun& recorded : history.runs) {
    const Run*& first = all[place_of(history, recorded.run.job)].first_run;
    if (first == nullptr) first = &recorded.run;
  }
  std::vector<Arrival> arrivals;
  arrivals.reserve(all.size());
  for (const HistoryJob& job : history.jobs) {
    const Run* first = all[arrivals.size()].first_run;
    arrivals.emplace_back(&job.request, ready_since(history, job, first),
                          first == nullptr ? std::nullopt : std::optional{first->start},
                          wanted_during(history, job).until);
  }
  const std::vector<Punctuality> punctuality = punctuality_of(arrivals, history.policies, history.clusters, stop_cost);
  for (std::size_t place = 0; place < all.size(); ++place) {
    const HistoryJob& job = history.jobs[place];
    all[place].deadline_was_met = deadline_was_met(counted, job);
    if (!lies_in(counted, job.submitted) || !job.request.service.empty()) continue;
    // Leaving out everyone who gave up would hide the longest waits.
    const bool was_late = punctuality[place].of_guarantee == false || punctuality[place].of_burst == false;
    if (arrivals[place].started || !job.ended || was_late) all[place].wait = arrivals[place].wait();
    all[place].punctuality = punctuality[place];
  }
  return all;
}

}  // namespace allot
