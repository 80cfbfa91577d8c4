#include "reports/owed.hpp"

#include <algorithm>
#include <vector>

namespace allot {
namespace {

constexpr Duration hour = std::chrono::hours{1};

using ByTeam = std::map<std::string, GpuTime>;

/// Divides an hour of GPU time down the tree.
void divide(const Policy& policy, const PoolSize& pool, Time time, const std::vector<Team>& teams, GpuTime whole,
            ByTeam& parts) {
  Thousandths shares = 0;
  for (const Team& team : teams) {
    shares += team.share;
    whole -= policy.guarantee(team, pool, time) * hour;
  }
  for (const Team& team : teams) {
    const double share = shares == 0 ? 0 : static_cast<double>(team.share) / static_cast<double>(shares);
    const auto by_share = std::chrono::round<GpuTime>(std::max(whole, GpuTime{}) * share);
    const GpuTime part =
        std::min((policy.guarantee(team, pool, time) * hour) + by_share, policy.limit(team, pool, time) * hour);
    if (team.teams.empty()) parts[team.path] += part;
    divide(policy, pool, time, team.teams, part, parts);
  }
}

/// The GPUs that a team's jobs want, running or not, as it changes.
class Demand {
 public:
  void add(const JobHistory& job, Time end) {
    changes_[job.submitted] += job.gpus;
    changes_[job.ended.value_or(end)] -= job.gpus;
  }

  /// For spans in order, each beginning where the last ended.
  GpuTime during(Time from, Time until) {
    GpuTime total{};
    for (auto next = changes_.begin(); next != changes_.end() && next->first < until; next = changes_.erase(next)) {
      total += wanted_ * (next->first - from);
      from = next->first;
      wanted_ += next->second;
    }
    return total + wanted_ * (until - from);
  }

 private:
  std::map<Time, Gpus> changes_;
  Gpus wanted_;
};

}  // namespace

ByTeam owed_by_team(const History& history, const Policy& policy, const Cluster& cluster) {
  std::map<std::string, Demand> demands;
  for (const JobHistory& job : history.jobs) {
    if (!job.refusal) demands[job.team].add(job, history.span.until);
  }
  std::vector<PoolSize> pools;
  for (const std::string& name : cluster.pools()) pools.push_back({name, cluster.gpus_in(name)});

  ByTeam owed;
  ByTeam parts;
  Time parts_change{Duration::min()};
  for (Time time = std::chrono::floor<std::chrono::hours>(history.span.from); time < history.span.until; time += hour) {
    if (time >= parts_change) {
      parts.clear();
      for (const PoolSize& pool : pools) divide(policy, pool, time, policy.teams, pool.gpus * hour, parts);
      parts_change = policy.next_change(time);
    }
    for (auto& [team, demand] : demands) owed[team] += std::min(parts[team], demand.during(time, time + hour));
  }
  return owed;
}

}  // namespace allot
