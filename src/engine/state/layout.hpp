// The policy and the nodes, indexed. It never changes, so copies of an engine share it.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/state/table.hpp"
#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot::engine {

/// Even a run with no minimum is left alone this long, so that no instant sees a job start and stop for ever.
inline constexpr Duration shortest_run = std::chrono::seconds{1};

/// Greater is higher. The policy's tiers lie above `normal`.
enum class Tier : std::int32_t { best_effort = -1, normal = 0, highest = std::numeric_limits<std::int32_t>::max() };

struct PoolInfo {
  PoolIndex index{};
  PoolSize size;
  std::vector<NodeIndex> nodes;
  Gpus largest_node;
};

struct NodeInfo {
  const Node* node = nullptr;
  Resources capacity;
  PoolIndex pool{};
  std::size_t rack = 0;
};

struct TeamInfo {
  TeamIndex index{};
  const Team* team = nullptr;
  std::vector<TeamIndex> lineage;  ///< From the top of the tree down to this team.
  bool users_share = false;        ///< Whether its users count as its children.
  bool lends_only_to_stoppable = false;
  Duration reclaim_age{};  ///< How old a run must be for its jobs to preempt it by a guarantee or a tier.
};

class Layout {
 public:
  Layout(Policy the_policy, std::vector<Node> the_nodes);
  Layout(const Layout&) = delete;
  Layout(Layout&&) = delete;
  Layout& operator=(const Layout&) = delete;
  Layout& operator=(Layout&&) = delete;
  ~Layout() = default;

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const Table<PoolIndex, PoolInfo>& pools() const { return pools_; }
  [[nodiscard]] const Table<NodeIndex, NodeInfo>& nodes() const { return nodes_; }
  [[nodiscard]] const Table<TeamIndex, TeamInfo>& teams() const { return teams_; }
  [[nodiscard]] const PoolInfo& operator[](PoolIndex pool) const { return pools_[pool]; }
  [[nodiscard]] const NodeInfo& operator[](NodeIndex node) const { return nodes_[node]; }
  [[nodiscard]] const TeamInfo& operator[](TeamIndex team) const { return teams_[team]; }
  [[nodiscard]] bool has_racks() const { return racks_ > 1; }
  /// Whether any team lets its runs be moved.
  [[nodiscard]] bool moves_runs() const { return moves_runs_; }
  /// Whether any team has `lend.gpus`, and whether any has `lend.only_stoppable`.
  [[nodiscard]] bool limits_loans() const { return limits_loans_; }
  [[nodiscard]] bool has_firm_teams() const { return has_firm_teams_; }
  [[nodiscard]] Duration longest_grace() const { return longest_grace_; }
  /// Each team's `reclaim_age`, unless the policy has no guarantee or tier to reclaim for.
  [[nodiscard]] const std::vector<Duration>& reclaim_ages() const { return reclaim_ages_; }

  [[nodiscard]] std::optional<PoolIndex> find_pool(std::string_view name) const;
  [[nodiscard]] std::optional<NodeIndex> find_node(std::string_view name) const;
  [[nodiscard]] std::optional<TeamIndex> find_team(std::string_view path) const;
  [[nodiscard]] std::optional<Tier> find_tier(std::string_view name) const;
  [[nodiscard]] std::string_view name_of(Tier tier) const;
  [[nodiscard]] bool is_under(TeamIndex team, TeamIndex ancestor) const;

 private:
  template <typename Index>
  using ByName = std::map<std::string, Index, std::less<>>;

  void add_nodes();
  void add_teams(const std::vector<Team>& teams, const TeamInfo& parent);

  Policy policy_;
  std::vector<Node> node_list_;
  Table<PoolIndex, PoolInfo> pools_;
  Table<NodeIndex, NodeInfo> nodes_;
  Table<TeamIndex, TeamInfo> teams_;
  ByName<PoolIndex> pool_names_;
  ByName<NodeIndex> node_names_;
  ByName<TeamIndex> team_names_;
  std::size_t racks_ = 0;
  bool moves_runs_ = false;
  bool limits_loans_ = false;
  bool has_firm_teams_ = false;
  Duration longest_grace_{};
  std::vector<Duration> reclaim_ages_;
};

}  // namespace allot::engine
