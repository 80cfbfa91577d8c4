#include "review/variation.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <string>

namespace allot::review {
namespace {

/// A job's copy arrives less than this much later, so that it keeps to the same hours and days.
constexpr Duration most_lag_of_a_copy = std::chrono::hours{1};

/// The standard fixes this generator's numbers, but not those of any distribution.
class Chance {
 public:
  explicit Chance(int seed) : numbers_{static_cast<std::uint64_t>(seed)} {}

  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(numbers_() % bound); }

 private:
  std::mt19937_64 numbers_;
};

/// No job crosses an end of the period, so that each replay counts the same ones.
Time put_off(Time submit, Duration most, const Workload& workload, Chance& chance) {
  const Time later = submit + Duration{chance.below(most.count())};
  const auto crosses = [&](Time end) { return submit < end && end <= later; };
  return crosses(workload.from) || crosses(workload.options.until.value_or(never)) ? submit : later;
}

/// Each team's jobs are taken at even steps in the order of their GPU time, so that small and large grow alike.
void add_copies(std::vector<TraceJob>& trace, const Workload& workload, Chance& chance) {
  std::map<std::string, std::vector<const TraceJob*>> by_team;
  for (const TraceJob& job : workload.trace) {
    if (job.submit < workload.options.until.value_or(never)) by_team[job.request.team].push_back(&job);
  }
  for (auto& [team, jobs] : by_team) {
    std::ranges::stable_sort(jobs, {}, [](const TraceJob* job) { return job->request.resources.gpus * job->duration; });
    std::int64_t percent_due = chance.below(100);
    for (const TraceJob* job : jobs) {
      for (percent_due += workload.growth_percent; percent_due >= 100; percent_due -= 100) {
        TraceJob& copy = trace.emplace_back(*job);
        copy.submit = put_off(job->submit, most_lag_of_a_copy, workload, chance);
        if (copy.request.deadline) *copy.request.deadline += copy.submit - job->submit;
      }
    }
  }
}

}  // namespace

Variation::Variation(const Workload& original, int variant) : workload_{original} {
  if (variant == 0 && original.growth_percent == 0) return;
  Chance chance{variant};
  trace_.assign(original.trace.begin(), original.trace.end());
  if (variant > 0) {
    for (TraceJob& job : trace_) job.submit = put_off(job.submit, most_perturbation, original, chance);
  }
  add_copies(trace_, original, chance);
  demand_.assign(original.options.demand.begin(), original.options.demand.end());
  for (DemandRecord& record : demand_) {
    for (DemandStretch& stretch : record.stretches) stretch.demand *= 1 + original.growth_percent / 100.0;
  }
  workload_.trace = trace_;
  workload_.options.demand = demand_;
  workload_.growth_percent = 0;
}

}  // namespace allot::review
