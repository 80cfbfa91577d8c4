#include "review/evidence.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace allot::review {
namespace {

constexpr double usual_part = 0.95;

struct Load {
  Gpus wanted;
  Gpus held;
};

using LoadChanges = std::map<Time, Load>;

/// By team and pool.
class Loads {
 public:
  explicit Loads(const Span& span) : span_{span} {}

  void add(const std::string& team, const std::string& pool, Gpus Load::* which, Gpus gpus, Span when) {
    when = common(when, span_);
    if (when.from == when.until) return;
    for (const std::string& path : team_and_ancestors(team)) {
      LoadChanges& changes = of(path, pool);
      changes[when.from].*which += gpus;
      changes[when.until].*which -= gpus;
    }
  }

  LoadChanges& of(const std::string& team, const std::string& pool) { return changes_[{team, pool}]; }

 private:
  Span span_;
  std::map<std::pair<std::string, std::string>, LoadChanges> changes_;
};

/// For a job that never ran: the first that it may use.
std::string likely_pool(const JobRequest& request, const Cluster& cluster) {
  if (!request.pools.empty()) return request.pools.front();
  if (request.gpu_models.empty()) return cluster.nodes.front().pool;
  const auto node = std::ranges::find(cluster.nodes, request.gpu_models.front(), &Node::model);
  return (node == cluster.nodes.end() ? cluster.nodes.front() : *node).pool;
}

Loads loads_of(const Trial& trial, std::span<const TraceJob> trace, const Cluster& cluster) {
  Loads loads{trial.span};
  std::map<JobId, std::string> pools;
  for (const Run& run : trial.result.runs) {
    pools.emplace(run.job, run.pool);
    const Span charged{run.start, run.charged_until(trial.span.until)};
    loads.add(run.team, run.pool, &Load::held, run.gpus(), charged);
    if (number(run.job) > std::ssize(trace)) loads.add(run.team, run.pool, &Load::wanted, run.gpus(), charged);
  }
  std::vector<Time> ends(trace.size(), never);
  for (const JobResult& job : trial.result.jobs) ends[number(job.id) - 1] = job.ended.value_or(never);
  for (const JobResult& job : trial.result.jobs) {
    const JobRequest& request = trace[number(job.id) - 1].request;
    if (job.refusal || request.tier == best_effort_tier) continue;
    Span ready{job.submitted, job.ended.value_or(never)};
    for (const JobId earlier : request.after) ready.from = std::max(ready.from, ends[number(earlier) - 1]);
    const auto ran = pools.find(job.id);
    loads.add(job.team, ran != pools.end() ? ran->second : likely_pool(request, cluster), &Load::wanted, job.gpus,
              ready);
  }
  return loads;
}

/// The fewest GPUs that cover that part of the time.
Gpus quantile(const std::map<Gpus, Duration>& times, double part) {
  Duration whole{};
  for (const auto& [gpus, length] : times) whole += length;
  Duration covered{};
  for (const auto& [gpus, length] : times) {
    covered += length;
    if (in_seconds(covered) >= part * in_seconds(whole)) return gpus;
  }
  return {};
}

Evidence weigh(const Policy& policy, const Team& team, const PoolSize& pool, LoadChanges changes, const Span& span) {
  Evidence evidence{.team = team.path, .pool = pool.name};
  std::map<Time, Gpus> guarantees;
  for (Time time = span.from; time < span.until; time = policy.next_change(time)) {
    guarantees[time] = policy.guarantee(team, pool, time);
    changes.try_emplace(time);
  }
  changes.try_emplace(span.until);

  const double whole = in_seconds(span.until - span.from);
  std::map<Gpus, Duration> time_wanting;
  std::map<Gpus, Duration> time_waiting;
  Load load;
  Time last = span.from;
  for (const auto& [time, change] : changes) {
    const Duration length = time - std::exchange(last, time);
    const Gpus within = std::min(load.held, evidence.guarantee);
    evidence.guaranteed += evidence.guarantee * length;
    evidence.used += within * length;
    evidence.borrowed += (load.held - within) * length;
    evidence.waited += std::max(load.wanted - load.held, Gpus{}) * length;
    if (load.held > within) evidence.borrowing += in_seconds(length) / whole;
    time_wanting[load.wanted] += length;
    if (load.wanted > load.held) time_waiting[load.wanted] += length;
    load = {load.wanted + change.wanted, load.held + change.held};
    if (const auto next = guarantees.find(time); next != guarantees.end()) evidence.guarantee = next->second;
  }
  evidence.need = quantile(time_wanting, usual_part);
  evidence.burst = quantile(time_waiting, 0.5);
  return evidence;
}

}  // namespace

std::vector<Evidence> gather_evidence(const Trial& trial, std::span<const TraceJob> trace, const Setting& setting) {
  const auto& [policy, cluster] = setting;
  Loads loads = loads_of(trial, trace, cluster);
  std::vector<Evidence> all;
  for (const std::string& pool : cluster.pools()) {
    const PoolSize size{pool, cluster.gpus_in(pool)};
    for (const Team* team : policy.all_teams()) {
      const LoadChanges& changes = loads.of(team->path, pool);
      Evidence evidence = weigh(policy, *team, size, changes, trial.span);
      if (!changes.empty() || evidence.guaranteed > GpuTime{}) all.push_back(std::move(evidence));
    }
  }
  return all;
}

std::string tightest_pool(std::span<const Evidence> evidence, const Cluster& cluster) {
  std::map<std::string, GpuTime> waited;
  for (const Evidence& one : evidence) {
    if (one.team.find('/') == std::string::npos) waited[one.pool] += one.waited;
  }
  return std::ranges::max(cluster.pools(), {},
                          [&](const std::string& pool) { return std::pair{waited[pool], cluster.gpus_in(pool)}; });
}

}  // namespace allot::review
