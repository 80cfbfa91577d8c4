// This folder has the plain values that all the others share: jobs, runs, nodes, time, and the policy with its checks.
// This is the policy: the team tree, with each team's guarantee, limit, share, budget and contract.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/calendar.hpp"
#include "model/job.hpp"
#include "model/service.hpp"

namespace allot {

/// A weight, in thousandths, so that the books stay in integers.
using Thousandths = std::int64_t;
inline constexpr Thousandths one = 1000;

/// A part of a pool, rounded down: 25% is `Percent{25 * one}`.
struct Percent {
  Thousandths value = 0;

  friend bool operator==(const Percent&, const Percent&) = default;
};

/// One line of a guarantee or a limit. `line`, here and below, is the place in the policy file, for messages.
struct AmountRule {
  std::variant<Gpus, Percent> gpus;
  std::string pool;  ///< Every pool, when empty.
  Window when;
  int line = 0;
};

/// The first rule that matches counts. Empty when the policy says nothing.
using Amount = std::vector<AmountRule>;

struct Contract {
  Duration min_runtime = std::chrono::hours{1};
  Duration max_min_runtime = std::chrono::hours{8};
  Duration reclaim_after = std::chrono::minutes{10};
  Duration grace = std::chrono::minutes{2};
  Duration max_loss = default_max_loss;  ///< The most work that a stop may destroy. May be `unlimited`.
  /// How long a job that cannot save, and has no time limit, is taken to run.
  Duration look_ahead = std::chrono::hours{24};
  bool move_runs = true;  ///< Whether a run may be restarted elsewhere, to make room for a job within guarantee.

  friend bool operator==(const Contract&, const Contract&) = default;
};

struct Express {
  Duration min_runtime = std::chrono::minutes{15};
  Gpus gpus_per_user{8};
  GpuTime gpu_time_per_day = std::chrono::hours{8};

  friend bool operator==(const Express&, const Express&) = default;
};

struct ClassDefaults {
  std::optional<Duration> min_runtime;
  std::optional<Duration> time_limit;
  std::optional<Duration> idle_timeout;
  bool preemptible = true;
  bool resumable = true;
  bool checkpoints = false;

  friend bool operator==(const ClassDefaults&, const ClassDefaults&) = default;
};

enum class WhenSpent : std::uint8_t { best_effort, wait };

template <>
inline constexpr auto names<WhenSpent> = std::to_array<std::string_view>({"best-effort", "wait"});
template <>
inline constexpr auto names<Period> = std::to_array<std::string_view>({"day", "week", "month", "quarter"});

struct Budget {
  GpuTime amount{};
  /// Renewed each period, or granted once. A grant caps nothing before it begins, and counts as spent once it ends.
  std::variant<Period, Span> per = Period::month;
  WhenSpent then = WhenSpent::best_effort;
  std::map<std::string, Thousandths> weights;  ///< By GPU model; `one` for the others.

  friend bool operator==(const Budget&, const Budget&) = default;
};

/// More budget, for the period that holds `at`.
struct TopUp {
  std::string team;
  GpuTime amount{};
  Time at;
};

struct TierGrant {
  std::string tier;
  std::optional<Gpus> gpus;

  friend bool operator==(const TierGrant&, const TierGrant&) = default;
};

/// How others may use a team's unused guarantee.
struct Lend {
  std::optional<Gpus> gpus;            ///< All of it, when absent.
  std::optional<bool> only_stoppable;  ///< See `Policy::lends_only_to_stoppable`.

  friend bool operator==(const Lend&, const Lend&) = default;
};

struct PerUser {
  Amount limit;
  bool fair_share = false;
};

/// Members, managers, data labels, tier grants, `max_priority` and `per_user` hold for the team's whole subtree.
struct Team {
  std::string path;
  Thousandths share = one;
  Amount guarantee;
  Amount limit;
  Lend lend;
  std::optional<Budget> budget;
  std::vector<TierGrant> tiers;
  std::vector<std::string> data;
  std::optional<std::vector<std::string>> members;  ///< Those of the nearest ancestor, or anyone, when absent.
  std::vector<std::string> managers;
  PerUser per_user;
  std::optional<int> max_priority;
  Thousandths value = one;  ///< Of a GPU-hour of its normal jobs, in a planned pool. Its parent's, unless it sets one.
  Contract contract;        ///< Whole: what the team does not set is its parent's.
  std::vector<std::string> accounts;    ///< Slurm's, whose jobs belong to this leaf whatever they are called.
  std::vector<std::string> namespaces;  ///< Likewise for Kubernetes.
  std::vector<Team> teams;
  int line = 0;
};

struct Reservation {
  std::string name;
  std::string team;
  std::vector<std::string> nodes;  ///< Named, or chosen from `gpus` and `pool` before the engine sees them.
  std::optional<Gpus> gpus;
  std::string pool;
  Window when;
  bool lend = true;
  int line = 0;
};

struct PoolSize {
  std::string name;
  Gpus gpus;
};

struct Prices;  // In bills/prices.hpp. No decision rests on them.

struct Policy {
  Zone zone;
  Duration window = std::chrono::days{7};
  Contract contract;
  std::optional<Express> express;
  std::vector<std::string> tiers;  ///< Above normal, highest first.
  /// By WorkloadClass.
  std::array<ClassDefaults, 4> classes{{{.resumable = false}, {}, {}, {.preemptible = false}}};
  std::vector<Team> teams;
  std::vector<Reservation> reservations;
  std::vector<TopUp> top_ups;  ///< Given by managers at run time, not in the file.
  std::vector<std::string> administrators;
  std::vector<std::string> read_only;
  std::vector<Service> services;
  std::vector<Planning> planned_pools;
  std::shared_ptr<const Prices> prices;  ///< Null if nothing is charged for.
  std::optional<Duration> review_every;

  [[nodiscard]] const ClassDefaults& defaults(WorkloadClass kind) const {
    return classes.at(static_cast<std::size_t>(kind));
  }
  /// Parents before their children, in the file's order.
  [[nodiscard]] std::vector<const Team*> all_teams() const;
  /// From the top of the tree down to the team. Empty if there is no such team.
  [[nodiscard]] std::vector<const Team*> lineage(std::string_view path) const;
  [[nodiscard]] const Team* find(std::string_view path) const;

  [[nodiscard]] std::optional<Gpus> amount(const Amount& rules, const PoolSize& pool, Time time) const;
  /// The sum of its children's, at times and in pools for which the team has no rule.
  [[nodiscard]] Gpus guarantee(const Team& team, const PoolSize& pool, Time time) const;
  [[nodiscard]] Gpus limit(const Team& team, const PoolSize& pool, Time time) const;

  /// Whether its guarantee is lent only to runs that can never become protected. That is the default for a team with
  /// services or a tier above normal.
  [[nodiscard]] bool lends_only_to_stoppable(const Team& team) const;

  /// When a guarantee or a limit next may change, or `never`.
  [[nodiscard]] Time next_change(Time after) const;
  /// Instants in [from, until) that between them show every value that the rules take in that time.
  [[nodiscard]] std::vector<Time> samples(const Amount& rules, Time from, Time until) const;
};

/// Whether `team` is `ancestor` or lies below it.
bool is_under(std::string_view team, std::string_view ancestor);
/// "a", "a/b" and "a/b/c" for "a/b/c", whether or not a policy has them.
std::vector<std::string> team_and_ancestors(std::string_view team);

}  // namespace allot
