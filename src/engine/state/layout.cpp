#include "engine/state/layout.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

template <typename Map>
std::optional<typename Map::mapped_type> look_up(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace

Layout::Layout(Policy the_policy, std::vector<Node> the_nodes)
    : policy_{std::move(the_policy)}, node_list_{std::move(the_nodes)} {
  add_nodes();
  add_teams(policy_.teams, {});
  const auto can_reclaim = [](const TeamInfo& info) {
    return !info.team->guarantee.empty() || !info.team->tiers.empty();
  };
  if (std::ranges::none_of(teams_, can_reclaim)) reclaim_ages_.clear();
}

void Layout::add_nodes() {
  ByName<std::size_t> racks;
  for (const Node& node : node_list_) {
    const auto [named, is_new] = pool_names_.try_emplace(node.pool, pools_.next());
    if (is_new) pools_.add({.index = named->second, .size = {.name = node.pool}});
    PoolInfo& pool = pools_[named->second];
    const std::size_t rack = racks.try_emplace(node.rack, racks.size()).first->second;
    pool.nodes.push_back(nodes_.add({&node, node.capacity, pool.index, rack}));
    pool.size.gpus += node.capacity.gpus;
    pool.largest_node = std::max(pool.largest_node, node.capacity.gpus);
    node_names_.emplace(node.name, pool.nodes.back());
  }
  racks_ = racks.size();
  // Teams and runs need books even while there are no nodes.
  if (node_list_.empty()) pools_.add({.size = {.name = std::string{default_pool}}});
}

void Layout::add_teams(const std::vector<Team>& teams, const TeamInfo& parent) {
  for (const Team& team : teams) {
    TeamInfo info{teams_.next(),
                  &team,
                  parent.lineage,
                  parent.users_share || team.per_user.fair_share,
                  policy_.lends_only_to_stoppable(team),
                  std::max(team.contract.reclaim_after, shortest_run)};
    info.lineage.push_back(info.index);
    team_names_.emplace(team.path, teams_.add(info));

    if (std::ranges::count(reclaim_ages_, info.reclaim_age) == 0) reclaim_ages_.push_back(info.reclaim_age);
    longest_grace_ = std::max(longest_grace_, team.contract.grace);
    moves_runs_ |= team.contract.move_runs;
    limits_loans_ |= team.lend.gpus.has_value();
    has_firm_teams_ |= info.lends_only_to_stoppable;
    add_teams(team.teams, info);
  }
}

std::optional<PoolIndex> Layout::find_pool(std::string_view name) const { return look_up(pool_names_, name); }
std::optional<NodeIndex> Layout::find_node(std::string_view name) const { return look_up(node_names_, name); }
std::optional<TeamIndex> Layout::find_team(std::string_view path) const { return look_up(team_names_, path); }

std::optional<Tier> Layout::find_tier(std::string_view name) const {
  if (name == normal_tier) return Tier::normal;
  if (name == best_effort_tier) return Tier::best_effort;
  const auto found = std::ranges::find(policy_.tiers, name);
  if (found == policy_.tiers.end()) return std::nullopt;
  return static_cast<Tier>(policy_.tiers.end() - found);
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
