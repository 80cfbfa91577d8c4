#include "server/policy/uncovered_guarantees.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/calendar_bounds.hpp"

namespace allot::server {
namespace {

/// One pool at one time.
class Cover {
 public:
  Cover(const Policy& policy, const Cluster& cluster, const PoolSize& pool, Time time)
      : policy_{policy}, cluster_{cluster}, pool_{pool}, time_{time} {}

  [[nodiscard]] Gpus unreserved() const {
    Gpus left = pool_.gpus;
    for (const Reservation& reservation : policy_.reservations) {
      if (!reservation.when.contains(time_, policy_.zone)) continue;
      for (const std::string& name : reservation.nodes) {
        const Node* node = cluster_.find(name);
        if (node != nullptr && node->pool == pool_.name) left -= node->capacity.gpus;
      }
    }
    return left;
  }

  [[nodiscard]] Gpus shortfall() const {
    Gpus guaranteed;
    for (const Team& team : policy_.teams) guaranteed += guarantee_of(team);
    return std::max(guaranteed - unreserved(), Gpus{});
  }

  [[nodiscard]] Gpus guarantee_of(const Team& team) const { return policy_.guarantee(team, pool_, time_); }

  /// The highest teams that have guarantees, but with the ancestors of `reserving` taken apart.
  void list_guaranteed(const std::vector<Team>& teams, std::string_view reserving,
                       std::vector<const Team*>& found) const {
    for (const Team& team : teams) {
      if (guarantee_of(team) == Gpus{}) continue;
      if (team.path != reserving && is_under(reserving, team.path)) {
        list_guaranteed(team.teams, reserving, found);
      } else {
        found.push_back(&team);
      }
    }
  }

 private:
  const Policy& policy_;
  const Cluster& cluster_;
  const PoolSize& pool_;
  Time time_;
};

/// Instants that between them show every case of the guarantees and the reservations while the window is open.
std::vector<Time> cases_during(const Policy& policy, const Window& window) {
  Amount calendars = guarantees_of(policy.teams);
  for (const Reservation& reservation : policy.reservations) calendars.push_back({.when = reservation.when});
  std::vector<Time> times = policy.samples(calendars, window.from, window.until);
  std::erase_if(times, [&](Time time) { return !window.contains(time, policy.zone); });
  return times;
}

/// Whether the guarantees would be covered even if all were at their highest, and every reservation were open.
bool is_surely_covered(const Policy& policy, const Cluster& cluster, const PoolSize& pool, const Window& during) {
  std::set<std::string_view> reserved;
  for (const Reservation& one : policy.reservations) reserved.insert(one.nodes.begin(), one.nodes.end());
  Gpus left = pool.gpus;
  for (const Node& node : cluster.nodes) {
    if (node.pool == pool.name && reserved.contains(node.name)) left -= node.capacity.gpus;
  }
  return most_guaranteed(policy.teams, pool, {during.from, during.until}) <= left;
}

}  // namespace

std::vector<std::string> uncovered_guarantees(const Policy& policy, const Cluster& cluster, const Reservation& added) {
  Policy amended = policy;
  amended.reservations.push_back(added);
  std::vector<std::string> sentences;
  for (const std::string& name : cluster.pools()) {
    const PoolSize pool{name, cluster.gpus_in(name)};
    if (is_surely_covered(amended, cluster, pool, added.when)) continue;
    for (const Time time : cases_during(amended, added.when)) {
      const Cover cover{amended, cluster, pool, time};
      if (cover.shortfall() <= Cover{policy, cluster, pool, time}.shortfall()) continue;
      std::vector<const Team*> teams;
      cover.list_guaranteed(policy.teams, added.team, teams);
      // The reserving team can use the reserved nodes too, so it is never worse off.
      const auto is_its_own = [&](const Team* team) { return team->path == added.team; };
      if (std::ranges::all_of(teams, is_its_own)) continue;
      std::vector<std::string> named;
      named.reserve(teams.size());
      for (const Team* team : teams)
        named.push_back(fmt::format("{} ({})", team->path, cover.guarantee_of(*team).count()));
      sentences.push_back(fmt::format(
          "at {} it leaves {} of the GPUs in pool {}, {} too few for the guarantee{} of {}{}",
          policy.zone.format(std::chrono::floor<std::chrono::seconds>(time)), cover.unreserved().count(), name,
          cover.shortfall().count(), teams.size() == 1 ? "" : "s", fmt::join(named, ", "),
          std::ranges::any_of(teams, is_its_own) ? ", since a reservation adds to its team's guarantee" : ""));
      break;
    }
  }
  return sentences;
}

}  // namespace allot::server
