#include "reports/replayed_history.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

namespace allot {

std::string job_name(JobId job, std::span<const TraceJob> trace, std::span<const std::string> replicas) {
  const std::int64_t replica = number(job) - std::ssize(trace);
  return replica > 0 ? fmt::format("{}#{}", replicas[replica - 1], replica) : trace[number(job) - 1].id;
}

History history_of(const ReplayResult& result, const ReplayedJobs& jobs, const Policy& policy, const Cluster& cluster) {
  History history{.span = result.span, .known_until = result.span.until};
  history.policies.all.emplace_back(result.span.from, policy);
  history.clusters.all.emplace_back(result.span.from, Cluster{.nodes = cluster.nodes, .levels = cluster.levels});
  history.outages = cluster.outages;
  history.demand = {jobs.demand.begin(), jobs.demand.end()};
  for (const JobResult& job : result.jobs) {
    if (job.refusal) continue;
    const TraceJob& traced = jobs.trace[number(job.id) - 1];
    history.jobs.emplace_back(job.id, traced.id, job.submitted, traced.request, job.state, job.ended);
  }

  std::map<JobId, HistoryJob> replicas;
  for (const Run& run : result.runs) {
    history.runs.emplace_back(run);
    const std::int64_t index = number(run.job) - std::ssize(jobs.trace) - 1;
    if (index < 0) continue;
    const auto service = std::ranges::find(policy.services, jobs.replicas[index], &Service::name);
    const std::string label = job_name(run.job, jobs.trace, jobs.replicas);
    HistoryJob& job = replicas.try_emplace(run.job, run.job, label, run.start, service->replica).first->second;
    const bool goes_on = run.outcome == Outcome::running;
    job.state = goes_on ? JobState::running : JobState::stopped;
    job.ended = goes_on ? std::nullopt : run.end;
  }
  for (auto& [id, job] : replicas) history.jobs.push_back(std::move(job));
  std::ranges::sort(history.runs, {}, [](const HistoryRun& recorded) { return recorded.run.id; });
  return history;
}

}  // namespace allot
