#include "reports/arrivals.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <string>
#include <utility>

namespace allot {
namespace {

/// What a team's jobs want, running or not, as they are submitted one after another.
class Wants {
 public:
  /// Returns the sum with this job.
  Gpus add(const Span& span, Gpus gpus) {
    for (; !ends_.empty() && ends_.top().first <= span.from; ends_.pop()) sum_ -= ends_.top().second;
    ends_.emplace(span.until, gpus);
    return sum_ += gpus;
  }

 private:
  using End = std::pair<Time, Gpus>;

  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Gpus sum_;
};

/// It is asked in order of time.
class Guarantees {
 public:
  Guarantees(const Eras<Policy>& policies, const Eras<Cluster>& clusters) : policies_{policies}, clusters_{clusters} {}

  /// The team's, in all the pools that the job may use.
  Gpus of(const Team& team, const JobRequest& job, Time time) {
    if (const Cluster& cluster = clusters_.at(time); std::exchange(cluster_, &cluster) != &cluster) {
      pools_.clear();
      for (const std::string& pool : cluster.pools()) pools_.push_back({pool, cluster.gpus_in(pool)});
    }
    Gpus sum;
    for (const PoolSize& pool : pools_) {
      const bool may_use = job.pools.empty() || std::ranges::count(job.pools, pool.name) > 0;
      if (may_use) sum += policies_.at(time).guarantee(team, pool, time);
    }
    return sum;
  }

 private:
  const Eras<Policy>& policies_;
  const Eras<Cluster>& clusters_;
  const Cluster* cluster_ = nullptr;
  std::vector<PoolSize> pools_;
};

}  // namespace

std::vector<Punctuality> punctuality_of(std::span<const Arrival> arrivals, const Eras<Policy>& policies,
                                        const Eras<Cluster>& clusters, Duration stop_cost) {
  std::vector<std::size_t> order(arrivals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return arrivals[place].ready; });

  std::vector<Punctuality> all(arrivals.size());
  std::map<std::string, Wants> wants;
  Guarantees guarantees{policies, clusters};
  for (const std::size_t place : order) {
    const Arrival& arrival = arrivals[place];
    const JobRequest& job = *arrival.request;
    if (job.tier == best_effort_tier || job.resources.gpus == Gpus{}) continue;
    const Gpus wanted = wants[job.team].add({arrival.ready, arrival.gone}, job.resources.gpus);
    const Team* team = policies.at(arrival.ready).find(job.team);
    // A job of an array with a limit may have been waiting for its own turn.
    if (team == nullptr || !job.service.empty() || (job.array && job.array->max_running)) continue;
    const bool is_late = arrival.wait() > team->contract.reclaim_after + std::min(stop_cost, team->contract.grace);
    if (!arrival.started && !is_late) continue;
    (wanted <= guarantees.of(*team, job, arrival.ready) ? all[place].of_guarantee : all[place].of_burst) = !is_late;
  }
  return all;
}

std::vector<Punctuality> punctuality_of(const ReplayResult& result, std::span<const TraceJob> trace,
                                        const Policy& policy, const Cluster& cluster, Duration stop_cost) {
  const auto end_of = [&](JobId id) {
    const auto job = std::ranges::lower_bound(result.jobs, id, {}, &JobResult::id);
    return job != result.jobs.end() && job->id == id ? job->ended.value_or(result.span.until) : result.span.until;
  };
  std::vector<Arrival> arrivals;
  arrivals.reserve(result.jobs.size());
  for (const JobResult& job : result.jobs) {
    Arrival& arrival = arrivals.emplace_back(&trace[number(job.id) - 1].request, job.submitted, job.started,
                                             job.ended.value_or(result.span.until));
    for (const JobId earlier : arrival.request->after) arrival.ready = std::max(arrival.ready, end_of(earlier));
  }
  return punctuality_of(arrivals, {{{result.span.from, policy}}}, {{{result.span.from, cluster}}}, stop_cost);
}

}  // namespace allot
