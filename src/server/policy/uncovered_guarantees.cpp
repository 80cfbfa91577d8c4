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
    return pool_.gpus - reserved_where([](const Reservation& /*any*/) { return true; });
  }

  [[nodiscard]] Gpus shortfall() const { return std::max(needs_of(policy_.teams) - unreserved(), Gpus{}); }

  /// "vision (8)", for the highest teams that rely on unreserved nodes, leaving out one team's own branch.
  void name_those_in_need(const std::vector<Team>& teams, std::string_view but, std::vector<std::string>& named) const {
    for (const Team& team : teams) {
      if (is_under(team.path, but) || need_of(team) == Gpus{}) continue;
      if (is_under(but, team.path)) {
        name_those_in_need(team.teams, but, named);
      } else {
        named.push_back(fmt::format("{} ({})", team.path, policy_.guarantee(team, pool_, time_).count()));
      }
    }
  }

 private:
  [[nodiscard]] Gpus reserved_where(const auto& counts) const {
    Gpus total;
    for (const Reservation& reservation : policy_.reservations) {
      if (!counts(reservation) || !reservation.when.contains(time_, policy_.zone)) continue;
      for (const std::string& name : reservation.nodes) {
        const Node* node = cluster_.find(name);
        if (node != nullptr && node->pool == pool_.name) total += node->capacity.gpus;
      }
    }
    return total;
  }

  /// Of unreserved GPUs.
  [[nodiscard]] Gpus need_of(const Team& team) const {
    const Gpus own = reserved_where([&](const Reservation& one) { return one.team == team.path; });
    const Gpus all = reserved_where([&](const Reservation& one) { return is_under(one.team, team.path); });
    return std::max({policy_.guarantee(team, pool_, time_) - all, needs_of(team.teams) - own, Gpus{}});
  }

  [[nodiscard]] Gpus needs_of(const std::vector<Team>& teams) const {
    Gpus total;
    for (const Team& team : teams) total += need_of(team);
    return total;
  }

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
      std::vector<std::string> teams;
      cover.name_those_in_need(policy.teams, added.team, teams);
      if (teams.empty()) continue;
      sentences.push_back(fmt::format("at {} it leaves {} of the GPUs in pool {}, {} too few for the guarantee{} of {}",
                                      policy.zone.format(std::chrono::floor<std::chrono::seconds>(time)),
                                      cover.unreserved().count(), name, cover.shortfall().count(),
                                      teams.size() == 1 ? "" : "s", fmt::join(teams, ", ")));
      break;
    }
  }
  return sentences;
}

}  // namespace allot::server
