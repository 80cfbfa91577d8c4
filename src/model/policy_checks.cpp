#include "model/policy_checks.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/calendar_bounds.hpp"
#include "model/homes.hpp"
#include "model/reservations.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

Amount all_rules(const Team& team) {
  Amount rules = team.guarantee;
  rules.insert(rules.end(), team.limit.begin(), team.limit.end());
  rules.insert(rules.end(), team.per_user.limit.begin(), team.per_user.limit.end());
  return rules;
}

/// The instants at which some rules must be checked, and the words for each.
class Occasions {
 public:
  Occasions(const Policy& policy, const Amount& rules) : zone_{policy.zone} {
    Amount calendars;
    for (const AmountRule& rule : rules) {
      if (rule.when == Window{} || std::ranges::count(calendars, rule.when, &AmountRule::when) > 0) continue;
      calendars.push_back(rule);
      first_date_ = std::min({first_date_, rule.when.has_start() ? rule.when.from : never, rule.when.until});
      recurs_ = recurs_ || rule.when.recurs();
    }
    using namespace std::chrono;
    const Time some_monday = zone_.instant(local_days{2024y / January / 1});
    times_ = policy.samples(calendars,
                            first_date_ == never ? some_monday : std::max(first_date_ - calendar_cycle, Time{}), never);
  }

  [[nodiscard]] const std::vector<Time>& times() const { return times_; }

  /// " at 2027-03-01 09:00", " on Mondays at 09:00", or nothing if no calendar is involved.
  [[nodiscard]] std::string describe(Time time) const {
    if (time >= first_date_) return " at " + zone_.format(time);
    std::string before = first_date_ == never ? "" : " before " + zone_.format(first_date_);
    if (!recurs_) return before;
    constexpr std::array days{"Sun", "Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur"};
    const std::chrono::weekday day{std::chrono::floor<std::chrono::days>(zone_.wall_time(time))};
    const std::string date_and_clock = zone_.format(time);
    return fmt::format(" on {}days at{}{}", days.at(day.c_encoding()), date_and_clock.substr(date_and_clock.find(' ')),
                       before);
  }

 private:
  Zone zone_;
  Time first_date_ = never;
  bool recurs_ = false;
  std::vector<Time> times_;
};

/// Compares guarantees and limits in one pool, at every time.
class PoolCheck {
 public:
  PoolCheck(const Policy& policy, PoolSize pool, std::string_view file)
      : policy_{&policy}, pool_{std::move(pool)}, file_{file} {}

  void check_team(const Team& team) const {
    const Occasions occasions{*policy_, rules_compared(team)};
    for (const Time time : occasions.times()) {
      const Gpus guarantee = policy_->guarantee(team, pool_, time);
      if (const Gpus promised = total(team.teams, time); promised > guarantee) {
        refuse_at(
            {file_, line_in_force(team.guarantee, time)},
            fmt::format("team {} is guaranteed {}{}{}, but its children {} ({}); raise its guarantee or lower theirs",
                        team.path, in_words(guarantee), in_pool(), occasions.describe(time), promised.count(),
                        itemize(team.teams, time)));
      }
      if (const Gpus limit = policy_->limit(team, pool_, time); limit < guarantee) {
        refuse_at(
            {file_, line_in_force(team.limit, time)},
            fmt::format(
                "team {} has a limit of {}{}{}, below its guarantee of {}; raise the limit or lower the guarantee",
                team.path, in_words(limit), in_pool(), occasions.describe(time), guarantee.count()));
      }
    }
  }

  void check_total() const {
    if (most_guaranteed(policy_->teams, pool_, {Window{}.from, never}) <= pool_.gpus) return;
    const Occasions occasions{*policy_, guarantees_of(policy_->teams)};
    for (const Time time : occasions.times()) {
      Gpus so_far;
      for (const Team& team : policy_->teams) {
        so_far += policy_->guarantee(team, pool_, time);
        if (so_far <= pool_.gpus) continue;
        const Gpus promised = total(policy_->teams, time);
        refuse_at({file_, team.line},
                  fmt::format("guarantees add up to {}{} ({}), but {} has {}; lower them by {}", in_words(promised),
                              occasions.describe(time), itemize(policy_->teams, time),
                              pool_.name == default_pool ? "the pool" : "pool " + pool_.name, pool_.gpus.count(),
                              (promised - pool_.gpus).count()));
      }
    }
  }

  static Amount rules_compared(const Team& team) {
    Amount rules = guarantees_of({&team, 1});
    rules.insert(rules.end(), team.limit.begin(), team.limit.end());
    return rules;
  }

 private:
  [[nodiscard]] Gpus total(const std::vector<Team>& teams, Time time) const {
    Gpus sum;
    for (const Team& team : teams) sum += policy_->guarantee(team, pool_, time);
    return sum;
  }

  [[nodiscard]] std::string itemize(const std::vector<Team>& teams, Time time) const {
    constexpr std::size_t most_shown = 8;
    std::vector<std::string> items;
    for (const Team& team : teams) {
      const Gpus guarantee = policy_->guarantee(team, pool_, time);
      if (guarantee > Gpus{}) items.push_back(fmt::format("{}: {}", team.path, guarantee.count()));
    }
    if (items.size() > most_shown) {
      items.resize(most_shown);
      items.emplace_back("...");
    }
    return fmt::format("{}", fmt::join(items, ", "));
  }

  [[nodiscard]] int line_in_force(const Amount& rules, Time time) const {
    for (const AmountRule& rule : rules) {
      if (policy_->amount({rule}, pool_, time)) return rule.line;
    }
    return 0;
  }

  [[nodiscard]] std::string in_pool() const { return pool_.name == default_pool ? "" : " in pool " + pool_.name; }

  const Policy* policy_;
  PoolSize pool_;
  std::string_view file_;
};

/// Without a cluster the pools are those that the rules name, and a percentage has no value yet.
void check_amounts_alone(const Policy& policy, const Team& team, std::string_view file) {
  std::set<std::string> pools;
  for (const AmountRule& rule : PoolCheck::rules_compared(team)) {
    if (std::holds_alternative<Percent>(rule.gpus)) return;
    if (!rule.pool.empty()) pools.insert(rule.pool);
  }
  if (pools.empty()) pools.emplace(default_pool);
  for (const std::string& pool : pools) PoolCheck{policy, {.name = pool}, file}.check_team(team);
}

void check_pool_exists(const std::string& pool, const std::vector<std::string>& pools, std::string_view owner,
                       const Place& place) {
  if (pool.empty() || std::ranges::count(pools, pool) > 0) return;
  refuse_at(place, fmt::format("unknown pool '{}' in {}; {}", pool, owner, suggest(pool, pools)));
}

void check_pools_named(const Team& team, const std::vector<std::string>& pools, std::string_view file) {
  for (const AmountRule& rule : all_rules(team))
    check_pool_exists(rule.pool, pools, "team " + team.path, {file, rule.line});
  for (const AmountRule& rule : team.guarantee) {
    const bool is_zero = std::visit([]<typename Size>(Size size) { return size == Size{}; }, rule.gpus);
    if (pools.size() < 2 || !rule.pool.empty() || is_zero) continue;
    refuse_at({file, rule.line},
              fmt::format("the guarantee of team {} must name its pool, since there are several ({}); write it as "
                          "[{{gpus: N, pool: {}}}]",
                          team.path, fmt::join(pools, ", "), pools.front()));
  }
}

void check_overlap(const Reservation& earlier, const Reservation& later, const Zone& zone, const Place& place) {
  const std::optional<Time> time = shared_instant(earlier.when, later.when, zone);
  if (!time) return;
  const auto node = std::ranges::find_first_of(later.nodes, earlier.nodes);
  if (node == later.nodes.end()) return;
  const bool is_dated = earlier.when.has_start() || later.when.has_start();
  refuse_at(place, fmt::format("reservations '{}' and '{}' overlap on node {}{}; change the nodes or the times of one",
                               earlier.name, later.name, *node, is_dated ? " at " + zone.format(*time) : ""));
}

void check_reservation(const Policy& policy, const Reservation& reservation, const Place& place) {
  if (policy.find(reservation.team) == nullptr) {
    std::vector<std::string_view> known;
    for (const Team* team : policy.all_teams()) known.push_back(team->path);
    refuse_at(place, fmt::format("unknown team '{}' in reservation {}; {}", reservation.team, reservation.name,
                                 suggest(reservation.team, known)));
  }
  if (reservation.nodes.empty() && !reservation.gpus) {
    refuse_at(place, fmt::format("reservation {} reserves nothing; give it 'nodes' or 'gpus'", reservation.name));
  }
  for (const Reservation& earlier : std::span{policy.reservations.data(), &reservation}) {
    if (earlier.name == reservation.name) {
      refuse_at(place, fmt::format("there is already a reservation '{}'; rename one", reservation.name));
    }
    check_overlap(earlier, reservation, policy.zone, place);
  }
}

void check_nodes_named(const Reservation& reservation, const Cluster& cluster, const Place& place) {
  for (const std::string& name : reservation.nodes) {
    const Node* node = cluster.find(name);
    if (node == nullptr) {
      std::vector<std::string_view> known(cluster.nodes.size());
      std::ranges::transform(cluster.nodes, known.begin(), &Node::name);
      refuse_at(place,
                fmt::format("unknown node '{}' in reservation {}; {}", name, reservation.name, suggest(name, known)));
    }
    if (!reservation.pool.empty() && node->pool != reservation.pool) {
      refuse_at(place, fmt::format("node {} of reservation {} is in pool {}, not {}; remove 'pool'", name,
                                   reservation.name, node->pool, reservation.pool));
    }
  }
}

void check_is_met(const Policy& policy, const Reservation& reservation, const Cluster& cluster, const Place& place) {
  Gpus found;
  for (const std::string& node : reservation.nodes) found += cluster.find(node)->capacity.gpus;
  if (!reservation.gpus || found >= *reservation.gpus) return;
  std::string rivals;
  for (const Reservation& other : policy.reservations) {
    if (&other != &reservation && !other.nodes.empty() && shared_instant(reservation.when, other.when, policy.zone)) {
      rivals += fmt::format("{}'{}'", rivals.empty() ? ", as it overlaps " : " and ", other.name);
    }
  }
  refuse_at(place, fmt::format("reservation '{}' asks for {}, but only {} in one pool are open to team {}{}; ask "
                               "for fewer, or change its times",
                               reservation.name, in_words(*reservation.gpus), found.count(), reservation.team, rivals));
}

/// A demand file names its columns whatever their case, and with '_' or '-'.
bool look_alike(std::string_view a, std::string_view b) {
  const auto plain = [](char letter) { return letter == '-' ? '_' : std::tolower(static_cast<unsigned char>(letter)); };
  return std::ranges::equal(a, b, {}, plain, plain);
}

void check_service(const Policy& policy, const Service& service, const Place& place) {
  const JobRequest& replica = service.replica;
  const auto refuse = [&](std::string_view problem) {
    refuse_at(place, fmt::format("service {} of team {}: {}", service.name, replica.team, problem));
  };
  for (const Service& earlier : std::span{policy.services.data(), &service}) {
    if (!service.deployment.empty() && earlier.deployment == service.deployment) {
      refuse(fmt::format("service {} already scales Deployment {}; keep one", earlier.name, service.deployment));
    }
    if (!look_alike(earlier.name, service.name)) continue;
    refuse(fmt::format("team {} already has a service {}; rename one", earlier.replica.team, earlier.name));
  }
  const std::vector<const Team*> lineage = policy.lineage(replica.team);
  if (lineage.empty() || !lineage.back()->teams.empty()) {
    refuse("only a team without teams of its own has services; move it to one");
  }
  const auto grants = [&](const Team* team) {
    return std::ranges::count(team->tiers, replica.tier, &TierGrant::tier) > 0;
  };
  if (replica.tier != normal_tier && std::ranges::none_of(lineage, grants)) {
    refuse(fmt::format("the team has not been granted the tier {}; add it to the team's 'tiers'", replica.tier));
  }
  const auto clears = [&](const Team* team) { return std::ranges::count(team->data, replica.data.get()) > 0; };
  if (!replica.data.get().empty() && std::ranges::none_of(lineage, clears)) {
    refuse(fmt::format("the team is not cleared for {} data; add it to the team's 'data'", replica.data));
  }
}

}  // namespace

void check_policy(const Policy& policy, std::string_view file) {
  for (const Team* team : policy.all_teams()) check_amounts_alone(policy, *team, file);
  check_homes(policy, file);
  for (const Reservation& reservation : policy.reservations)
    check_reservation(policy, reservation, {file, reservation.line});
  for (const Service& service : policy.services) check_service(policy, service, {file, service.line});
}

Policy fit_to_cluster(Policy policy, const Cluster& cluster, std::string_view file) {
  const std::vector<std::string> pools = cluster.pools();
  for (const Team* team : policy.all_teams()) check_pools_named(*team, pools, file);
  for (const Planning& planning : policy.planned_pools)
    check_pool_exists(planning.pool, pools, "pools", {file, planning.line});
  for (const Service& service : policy.services) {
    for (const std::string& pool : service.replica.pools)
      check_pool_exists(pool, pools, "service " + service.name, {file, service.line});
  }
  for (const std::string& pool : pools) {
    const PoolCheck check{policy, {pool, cluster.gpus_in(pool)}, file};
    for (const Team* team : policy.all_teams()) check.check_team(*team);
    check.check_total();
  }
  return fit_reservations(std::move(policy), cluster, file);
}

Policy fit_reservations(Policy policy, const Cluster& cluster, std::string_view file) {
  const std::vector<std::string> pools = cluster.pools();
  for (const Reservation& reservation : policy.reservations) {
    const Place place{file, reservation.line};
    check_reservation(policy, reservation, place);
    check_pool_exists(reservation.pool, pools, "reservation " + reservation.name, place);
    check_nodes_named(reservation, cluster, place);
  }
  policy = place_reservations(std::move(policy), cluster);
  for (const Reservation& reservation : policy.reservations)
    check_is_met(policy, reservation, cluster, {file, reservation.line});
  return policy;
}

}  // namespace allot
