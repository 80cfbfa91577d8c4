// The policy and the nodes, indexed. It never changes, so copies of an engine share it.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/state/room.hpp"
#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot::engine {

/// Even a run with no minimum is left alone this long, so that no instant sees a job start and stop for ever.
inline constexpr Duration shortest_run = std::chrono::seconds{1};

/// Greater is higher. The policy's tiers lie above `normal`.
enum class Tier : std::int32_t { best_effort = -1, normal = 0, highest = std::numeric_limits<std::int32_t>::max() };

/// Some of a pool's kinds of node, a bit for each. The last bit stands for all further kinds.
using KindMask = std::uint64_t;

struct PoolInfo {
  PoolIndex index{};
  PoolSize size;
  std::vector<NodeIndex> nodes;
  Gpus largest_node;
  std::vector<KindIndex> kinds;
  /// A pool's nodes without GPUs are shared apart from those with GPUs, as a second pool of the same name.
  bool is_annex = false;
  std::optional<PoolIndex> annex;

  [[nodiscard]] bool has_gpus() const { return largest_node > Gpus{}; }
};

/// Nodes of one pool that are about alike, but for their labels and domains.
struct NodeKind {
  KindMask bit = 0;
  std::size_t nodes = 0;
  int worth =
      0;  ///< Among all kinds. A job takes the lowest that will do, and leaves the rest to those that need them.
};

struct NodeInfo {
  const Node* node = nullptr;
  Resources capacity;
  PoolIndex pool{};
  std::uint32_t place = 0;  ///< Among its pool's nodes.
  KindIndex kind{};
  std::vector<DomainIndex> domains;  ///< By level.
};

struct TeamInfo {
  TeamIndex index{};
  const Team* team = nullptr;
  std::vector<TeamIndex> lineage;  ///< From the top of the tree down to this team.
  std::vector<const Team*> teams;  ///< The same, as the policy has them.
  bool users_share = false;        ///< Whether its users count as its children.
  bool lends_only_to_stoppable = false;
  Duration reclaim_age{};  ///< How old a run must be for its jobs to preempt it by a guarantee or a tier.
};

/// What a reservation has of one pool.
struct ReservedGpus {
  const Reservation* reservation = nullptr;
  TeamIndex team{};
  PoolIndex pool{};
  Gpus gpus;
};

class Layout {
 public:
  Layout(Policy the_policy, const Cluster& cluster);
  Layout(const Layout&) = delete;
  Layout(Layout&&) = delete;
  Layout& operator=(const Layout&) = delete;
  Layout& operator=(Layout&&) = delete;
  ~Layout() = default;

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const Table<PoolIndex, PoolInfo>& pools() const { return pools_; }
  [[nodiscard]] const Table<NodeIndex, NodeInfo>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Node>& node_list() const { return node_list_; }
  [[nodiscard]] const Table<TeamIndex, TeamInfo>& teams() const { return teams_; }
  [[nodiscard]] const PoolInfo& operator[](PoolIndex pool) const { return pools_[pool]; }
  [[nodiscard]] const NodeInfo& operator[](NodeIndex node) const { return nodes_[node]; }
  [[nodiscard]] const TeamInfo& operator[](TeamIndex team) const { return teams_[team]; }
  [[nodiscard]] const NodeKind& operator[](KindIndex kind) const { return kinds_[kind]; }
  [[nodiscard]] const NodeKind& kind_of(NodeIndex node) const { return kinds_[nodes_[node].kind]; }
  /// With nothing running or taken.
  [[nodiscard]] const Rooms& empty_rooms() const { return empty_rooms_; }

  /// The widest first. A domain lies within one domain of each wider level.
  [[nodiscard]] const std::vector<std::string>& levels() const { return levels_; }
  [[nodiscard]] const Table<DomainIndex, std::vector<NodeIndex>>& domains() const { return domains_; }
  /// Whether any level has more than one.
  [[nodiscard]] bool has_domains() const { return domains_.size() > levels_.size(); }

  [[nodiscard]] const std::vector<ReservedGpus>& reserved() const { return reserved_; }
  /// Whether any team has `lend.gpus`, and whether any has `lend.only_stoppable`.
  [[nodiscard]] bool limits_loans() const { return limits_loans_; }
  [[nodiscard]] bool has_firm_teams() const { return has_firm_teams_; }
  [[nodiscard]] Duration longest_grace() const { return longest_grace_; }
  /// Each team's `reclaim_age` in order, unless the policy has no guarantee or tier to reclaim for.
  [[nodiscard]] const std::vector<Duration>& reclaim_ages() const { return reclaim_ages_; }
  [[nodiscard]] Duration longest_reclaim_age() const {
    return reclaim_ages_.empty() ? Duration{} : reclaim_ages_.back();
  }

  [[nodiscard]] std::optional<PoolIndex> find_pool(std::string_view name) const;
  [[nodiscard]] std::optional<NodeIndex> find_node(std::string_view name) const;
  /// Those that it knows.
  [[nodiscard]] std::vector<NodeIndex> find_nodes(const std::vector<std::string>& names) const;
  [[nodiscard]] std::optional<TeamIndex> find_team(std::string_view path) const;
  [[nodiscard]] std::optional<Tier> find_tier(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> find_level(std::string_view name) const;
  [[nodiscard]] std::string_view name_of(Tier tier) const;
  [[nodiscard]] bool is_under(TeamIndex team, TeamIndex ancestor) const;

 private:
  /// The names are those in the policy and the nodes, which it owns.
  template <typename Index>
  using ByName = std::unordered_map<std::string_view, Index>;

  void add_nodes();
  void add_kinds();
  void add_domains();
  void add_teams(const std::vector<Team>& teams, const TeamInfo& parent);
  void add_reservations();

  Policy policy_;
  std::vector<Node> node_list_;
  std::vector<std::string> levels_;
  Table<PoolIndex, PoolInfo> pools_;
  Table<NodeIndex, NodeInfo> nodes_;
  Rooms empty_rooms_;
  Table<KindIndex, NodeKind> kinds_;
  Table<DomainIndex, std::vector<NodeIndex>> domains_;
  Table<TeamIndex, TeamInfo> teams_;
  std::vector<ReservedGpus> reserved_;
  ByName<PoolIndex> pool_names_;
  ByName<NodeIndex> node_names_;
  ByName<TeamIndex> team_names_;
  bool limits_loans_ = false;
  bool has_firm_teams_ = false;
  Duration longest_grace_{};
  std::vector<Duration> reclaim_ages_;
};

}  // namespace allot::engine
