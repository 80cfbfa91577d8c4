#include "reports/fair_share.hpp"

#include <algorithm>
#include <vector>

namespace allot {
namespace {

void divide(const Policy& policy, const PoolSize& pool, Time time, const std::vector<Team>& teams, double whole,
            std::map<std::string, double>& parts) {
  Thousandths shares = 0;
  for (const Team& team : teams) {
    shares += team.share;
    whole -= policy.guarantee(team, pool, time).amount();
  }
  for (const Team& team : teams) {
    const double share = shares == 0 ? 0 : static_cast<double>(team.share) / static_cast<double>(shares);
    const double part = std::min(policy.guarantee(team, pool, time).amount() + (std::max(whole, 0.0) * share),
                                 policy.limit(team, pool, time).amount());
    parts[team.path] += part;
    divide(policy, pool, time, team.teams, part, parts);
  }
}

}  // namespace

std::map<std::string, double> fair_share_gpus(const Policy& policy, const Cluster& cluster, Time time) {
  std::map<std::string, double> parts;
  for (const std::string& pool : cluster.pools()) {
    const Gpus gpus = cluster.gpus_in(pool);
    divide(policy, {pool, gpus}, time, policy.teams, gpus.amount(), parts);
  }
  return parts;
}

std::map<std::string, GpuTime> fair_share_by_team(const std::map<std::string, Level>& wanted, const Span& span,
                                                  const Policy& policy, const Cluster& cluster) {
  using std::chrono::hours;
  std::map<std::string, GpuTime> fair_share;
  std::map<std::string, double> parts;
  Time parts_change{Duration::min()};
  for (Time time = std::chrono::floor<hours>(span.from); time < span.until; time += hours{1}) {
    const Span hour = common({time, time + hours{1}}, span);
    if (hour.from >= parts_change) {
      parts = fair_share_gpus(policy, cluster, hour.from);
      parts_change = policy.next_change(hour.from);
    }
    for (const auto& [team, gpus] : wanted) {
      fair_share[team] += std::min(std::chrono::round<GpuTime>(parts[team] * length_of(hour)), gpus.during(hour));
    }
  }
  return fair_share;
}

}  // namespace allot
