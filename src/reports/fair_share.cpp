#include "reports/fair_share.hpp"

#include <algorithm>
#include <iterator>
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

/// In order, with `never` as the last.
std::vector<Time> changes_in(const std::map<std::string, Level>& wanted) {
  std::vector<Time> times{never};
  for (const auto& [team, gpus] : wanted) std::ranges::copy(gpus.changes(), std::back_inserter(times));
  std::ranges::sort(times);
  return times;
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
  const std::vector<Time> changes = changes_in(wanted);
  for (Time time = std::chrono::floor<hours>(span.from); time < span.until;) {
    const Span hour = common({time, time + hours{1}}, span);
    if (hour.from >= parts_change) {
      parts = fair_share_gpus(policy, cluster, hour.from);
      parts_change = policy.next_change(hour.from);
    }
    // Whole hours that are alike count at once, so that a long time without jobs costs nothing.
    const bool is_idle =
        std::ranges::all_of(wanted, [&](const auto& one) { return one.second.during(hour) == GpuTime{}; });
    const Time alike_until =
        std::min({*std::ranges::upper_bound(changes, hour.from), is_idle ? never : parts_change, span.until});
    const std::int64_t count = hour.from == time ? std::max<std::int64_t>((alike_until - time) / hours{1}, 1) : 1;
    for (const auto& [team, gpus] : wanted) {
      fair_share[team] +=
          count * std::min(std::chrono::round<GpuTime>(parts[team] * length_of(hour)), gpus.during(hour));
    }
    time += hours{count};
  }
  return fair_share;
}

}  // namespace allot
