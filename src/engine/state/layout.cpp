#include "engine/state/layout.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

namespace allot::engine {
namespace {

template <typename Map>
std::optional<typename Map::mapped_type> look_up(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? std::nullopt : std::optional{found->second};
}

/// To the nearest of three binary digits. Nodes that were bought together report slightly different amounts.
std::int64_t about(std::int64_t amount) {
  const auto step = std::max<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(amount)) / 4, 1);
  return (amount + (step / 2)) / step * step;
}

}  // namespace

Layout::Layout(Policy the_policy, const Cluster& cluster)
    : policy_{std::move(the_policy)}, node_list_{cluster.nodes}, levels_{cluster.levels} {
  add_nodes();
  add_kinds();
  add_domains();
  add_teams(policy_.teams, {});
  add_reservations();
  const auto can_reclaim = [](const TeamInfo& info) {
    return !info.team->guarantee.empty() || !info.team->tiers.empty();
  };
  if (reserved_.empty() && std::ranges::none_of(teams_, can_reclaim)) reclaim_ages_.clear();
  std::ranges::sort(reclaim_ages_);
}

void Layout::add_nodes() {
  for (const Node& node : node_list_) {
    const auto [named, is_new] = pool_names_.try_emplace(node.pool, pools_.next());
    if (is_new) pools_.add({.index = named->second, .size = {.name = node.pool}});
    PoolInfo& pool = pools_[named->second];
    pool.size.gpus += node.capacity.gpus;
    pool.largest_node = std::max(pool.largest_node, node.capacity.gpus);
  }
  node_names_.reserve(node_list_.size());
  for (const Node& node : node_list_) {
    PoolIndex pool = pool_names_.at(node.pool);
    if (node.capacity.gpus == Gpus{} && pools_[pool].has_gpus()) {
      if (!pools_[pool].annex) {
        const PoolIndex annex = pools_.add({.index = pools_.next(), .size = {.name = node.pool}, .is_annex = true});
        pools_[pool].annex = annex;
      }
      pool = pools_[pool].annex.value();
    }
    std::vector<NodeIndex>& members = pools_[pool].nodes;
    members.push_back(nodes_.add({&node, node.capacity, pool, static_cast<std::uint32_t>(members.size())}));
    empty_rooms_.add({node.capacity});
    node_names_.emplace(node.name, members.back());
  }
  // Teams and runs need books even while there are no nodes.
  if (node_list_.empty()) pools_.add({.size = {.name = std::string{default_pool}}});
}

void Layout::add_kinds() {
  std::map<std::string_view, Gpus> of_model;
  for (const Node& node : node_list_) of_model[node.model] += node.capacity.gpus;

  using Worth = std::tuple<bool, Bytes, Bytes, Gpus>;
  using Likeness = std::tuple<PoolIndex, Worth, Gpus, MilliCpus, std::string_view, const std::vector<std::string>&,
                              const std::vector<Taint>&>;
  std::map<Likeness, KindIndex> known;
  std::set<Worth> worths;
  for (NodeInfo& info : nodes_) {
    const Node& node = *info.node;
    const Worth worth{node.capacity.gpus > Gpus{}, about(node.gpu_memory), about(node.capacity.memory),
                      Gpus{} - of_model[node.model]};
    const auto [kind, is_new] = known.try_emplace(
        {info.pool, worth, node.capacity.gpus, about(node.capacity.cpus), node.model, node.data, node.taints},
        kinds_.next());
    if (is_new) {
      std::vector<KindIndex>& kinds = pools_[info.pool].kinds;
      const std::size_t bit = std::min<std::size_t>(kinds.size(), std::numeric_limits<KindMask>::digits - 1);
      kinds.push_back(kinds_.add({.bit = KindMask{1} << bit}));
      worths.insert(worth);
    }
    info.kind = kind->second;
    ++kinds_[info.kind].nodes;
  }
  for (const auto& [likeness, kind] : known)
    kinds_[kind].worth = static_cast<int>(std::distance(worths.begin(), worths.find(std::get<Worth>(likeness))));
}

void Layout::add_domains() {
  std::map<std::pair<std::optional<DomainIndex>, std::string_view>, DomainIndex> known;
  for (NodeInfo& info : nodes_) {
    std::optional<DomainIndex> wider;
    for (const std::string& level : levels_) {
      const auto [domain, is_new] = known.try_emplace({wider, info.node->domain(level)}, domains_.next());
      if (is_new) domains_.add({});
      wider = info.domains.emplace_back(domain->second);
      domains_[domain->second].push_back(pools_[info.pool].nodes[info.place]);
    }
  }
}

void Layout::add_teams(const std::vector<Team>& teams, const TeamInfo& parent) {
  for (const Team& team : teams) {
    TeamInfo info{teams_.next(),
                  &team,
                  parent.lineage,
                  parent.teams,
                  parent.users_share || team.per_user.fair_share,
                  policy_.lends_only_to_stoppable(team),
                  std::max(team.contract.reclaim_after, shortest_run)};
    info.lineage.push_back(info.index);
    info.teams.push_back(&team);
    team_names_.emplace(team.path, teams_.add(info));

    if (std::ranges::count(reclaim_ages_, info.reclaim_age) == 0) reclaim_ages_.push_back(info.reclaim_age);
    longest_grace_ = std::max(longest_grace_, team.contract.grace);
    limits_loans_ |= team.lend.gpus.has_value();
    has_firm_teams_ |= info.lends_only_to_stoppable;
    add_teams(team.teams, info);
  }
}

void Layout::add_reservations() {
  for (const Reservation& reservation : policy_.reservations) {
    std::map<PoolIndex, Gpus> by_pool;
    for (const NodeIndex node : find_nodes(reservation.nodes)) by_pool[nodes_[node].pool] += nodes_[node].capacity.gpus;
    if (const std::optional<TeamIndex> team = find_team(reservation.team)) {
      for (const auto& [pool, gpus] : by_pool) reserved_.push_back({&reservation, *team, pool, gpus});
    }
  }
}

std::optional<PoolIndex> Layout::find_pool(std::string_view name) const { return look_up(pool_names_, name); }
std::optional<NodeIndex> Layout::find_node(std::string_view name) const { return look_up(node_names_, name); }
std::optional<TeamIndex> Layout::find_team(std::string_view path) const { return look_up(team_names_, path); }

std::vector<NodeIndex> Layout::find_nodes(const std::vector<std::string>& names) const {
  std::vector<NodeIndex> nodes;
  for (const std::string& name : names) {
    if (const std::optional<NodeIndex> node = find_node(name)) nodes.push_back(*node);
  }
  return nodes;
}

std::optional<Tier> Layout::find_tier(std::string_view name) const {
  if (name == normal_tier) return Tier::normal;
  if (name == best_effort_tier) return Tier::best_effort;
  const auto found = std::ranges::find(policy_.tiers, name);
  if (found == policy_.tiers.end()) return std::nullopt;
  return static_cast<Tier>(policy_.tiers.end() - found);
}

std::optional<std::size_t> Layout::find_level(std::string_view name) const {
  const auto found = std::ranges::find(levels_, name);
  return found == levels_.end() ? std::nullopt : std::optional<std::size_t>{found - levels_.begin()};
}

std::string_view Layout::name_of(Tier tier) const {
  if (tier == Tier::normal) return normal_tier;
  if (tier == Tier::best_effort) return best_effort_tier;
  return policy_.tiers.at(policy_.tiers.size() - static_cast<std::size_t>(tier));
}

bool Layout::is_under(TeamIndex team, TeamIndex ancestor) const {
  const std::size_t depth = teams_[ancestor].lineage.size();
  return teams_[team].lineage.size() >= depth && teams_[team].lineage[depth - 1] == ancestor;
}

}  // namespace allot::engine
