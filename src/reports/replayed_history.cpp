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

Chronicle chronicle_of(const History& history, const ReplayedJobs& jobs, const Policy& policy, const Cluster& cluster) {
  Chronicle chronicle{.span = history.span, .known_until = history.span.until};
  chronicle.policies.all.emplace_back(history.span.from, policy);
  chronicle.clusters.all.emplace_back(history.span.from, Cluster{.nodes = cluster.nodes});
  chronicle.outages = cluster.outages;
  chronicle.demand = {jobs.demand.begin(), jobs.demand.end()};
  for (const JobHistory& job : history.jobs) {
    if (job.refusal) continue;
    const TraceJob& traced = jobs.trace[number(job.id) - 1];
    chronicle.jobs.emplace_back(job.id, traced.id, job.submitted, traced.request, job.state, job.ended);
  }

  std::map<JobId, PastJob> replicas;
  for (const Run& run : history.runs) {
    chronicle.runs.emplace_back(run);
    const std::int64_t index = number(run.job) - std::ssize(jobs.trace) - 1;
    if (index < 0) continue;
    const auto service = std::ranges::find(policy.services, jobs.replicas[index], &Service::name);
    const std::string label = job_name(run.job, jobs.trace, jobs.replicas);
    PastJob& job = replicas.try_emplace(run.job, run.job, label, run.start, service->replica).first->second;
    const bool goes_on = run.outcome == Outcome::running;
    job.state = goes_on ? JobState::running : JobState::stopped;
    job.ended = goes_on ? std::nullopt : run.end;
  }
  for (auto& [id, job] : replicas) chronicle.jobs.push_back(std::move(job));
  std::ranges::sort(chronicle.runs, {}, [](const PastRun& past) { return past.run.id; });
  return chronicle;
}

}  // namespace allot
