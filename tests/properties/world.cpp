#include "properties/world.hpp"

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "model/policy_checks.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

/// The rough days hold the night on which Berlin's clocks go forward.
constexpr Time begins = std::chrono::sys_days{std::chrono::March / 27 / 2027};
constexpr Time rough_ends = begins + days{2};
constexpr Time calm_begins = begins + days{3};

class Maker {
 public:
  explicit Maker(std::uint64_t seed) : random_{seed}, has_finer_jobs_{seed % 3 == 0}, is_tight_{seed % 5 == 0} {}

  World make() && {
    add_nodes();
    add_rules();
    add_teams();
    add_closures();
    for (int count = is_tight_ ? 250 : pick({30, 100, 200}); count > 0; --count) add_rough_job();
    add_calm_jobs();
    world_.policy = fit_to_cluster(std::move(world_.policy), world_.cluster, "policy");
    world_.calm_begins = calm_begins;
    world_.settled_by = calm_begins + 8 * world_.policy.window;
    world_.options = {.until = world_.settled_by + 2 * world_.policy.window,
                      .stop_cost = pick<Duration>({0s, 20s, 2min}),
                      .restart_cost = pick<Duration>({0s, 1min})};
    return std::move(world_);
  }

 private:
  int below(std::int64_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int odds) { return below(odds) == 0; }
  template <typename Value>
  Value pick(const std::vector<Value>& values) {
    return values[below(std::ssize(values))];
  }
  int pick(std::initializer_list<int> values) { return pick(std::vector<int>{values}); }
  Time rough_time() { return begins + below(2 * 24 * 12) * 5min; }

  Window rough_window() {
    Window window{.until = rough_ends};
    if (one_in(2)) {
      window.opens = below(24) * 1h;
      window.closes = (window.opens + (2 + below(12)) * 1h) % 24h;
    } else {
      window.from = rough_time();
      window.until = std::min(rough_ends, window.from + (1 + below(12)) * 1h);
    }
    return window;
  }

  void add_nodes() {
    const bool mixed = one_in(3);
    const bool has_racks = one_in(2);
    for (int count = 1 + below(6); count > 0; --count) {
      Node node{.name = fmt::format("n{}", world_.cluster.nodes.size())};
      node.capacity = {Gpus{mixed ? pick({2, 4, 8}) : 8}, 32 * one, 256};
      node.model = mixed && one_in(2) ? "old" : "new";
      node.gpu_memory = node.model == "old" ? 40 : 80;
      if (has_racks) node.rack = fmt::format("r{}", below(3));
      if (has_finer_jobs_) node.capacity.named = NamedAmounts{{{"nic", 2}}};
      open_gpus_ += node.capacity.gpus;
      world_.cluster.nodes.push_back(node);
    }
    if (one_in(4)) {
      world_.cluster.nodes.push_back({.name = "vault", .capacity = {4_gpus, plenty, plenty}, .data = {"secret"}});
    }
    if (one_in(4)) world_.cluster.nodes.push_back({.name = "far", .capacity = {8_gpus, plenty, plenty}, .pool = "far"});
  }

  void add_rules() {
    Policy& policy = world_.policy;
    policy.zone = Zone::named("Europe/Berlin").value();
    policy.window = one_in(8) ? days{7} : days{1};
    policy.contract.reclaim_after = pick<Duration>({0s, 10min, 30min});
    all_save_ = one_in(4);
    policy.contract.max_loss = pick<Duration>({0s, 15min, 15min, 1h, unlimited});
    policy.contract.look_ahead = pick<Duration>({2h, 24h});
    lends_all_ = !one_in(3);
    if (one_in(2)) policy.express = Express{15min, Gpus{pick({2, 8})}, pick<Duration>({1h, 8h})};
    policy.tiers = {"urgent", "production"};
    policy.classes.at(static_cast<std::size_t>(WorkloadClass::interactive)).idle_timeout = 30min;
  }

  Team make_team(std::string path) {
    Team team{.path = std::move(path), .contract = world_.policy.contract};
    if (one_in(3)) team.tiers.push_back({pick(world_.policy.tiers), one_in(2) ? std::optional{8_gpus} : std::nullopt});
    if (lends_all_) team.lend.only_stoppable = false;
    if (!lends_all_ && one_in(3)) team.lend.only_stoppable = true;
    if (!lends_all_ && one_in(6)) team.lend.gpus = Gpus{below(4)};
    if (one_in(2)) team.data = {"secret"};
    if (one_in(6)) team.per_user.limit = {{.gpus = Gpus{pick({2, 8})}, .when = {.until = rough_ends}}};
    team.per_user.fair_share = one_in(6);
    return team;
  }

  /// In the calm it is guaranteed some of `part`, and its share is the rest.
  Team make_leaf(std::string path, Gpus part) {
    Team team = make_team(std::move(path));
    const Gpus guarantee{is_tight_ ? part.count() - 1 : pick<std::int64_t>({0, below(part.count()), part.count() - 1})};
    const std::string pool{default_pool};
    if (one_in(4)) {
      team.guarantee.push_back({.gpus = Gpus{below(guarantee.count() + 1)}, .pool = pool, .when = rough_window()});
    }
    if (guarantee > Gpus{}) team.guarantee.push_back({.gpus = guarantee, .pool = pool});
    team.share = (part - guarantee).count() * one;
    if (one_in(4)) {
      team.limit = {
          {.gpus = guarantee + Gpus{below(9)}, .when = one_in(2) ? rough_window() : Window{.until = rough_ends}}};
    }
    leaves_.push_back(team.path);
    world_.calm_holdings[team.path] = part;
    return team;
  }

  std::vector<Team> make_level(const std::string& prefix, Gpus whole, int depth) {
    std::vector<Team> teams;
    for (int left = std::min<int>(2 + below(2), static_cast<int>(whole.count())); left > 0; --left) {
      const Gpus part = left == 1 ? whole : Gpus{1 + below(whole.count() - left + 1)};
      whole -= part;
      const std::string path = prefix + static_cast<char>('a' + teams.size());
      if (depth == 0 || !one_in(3)) {
        teams.push_back(make_leaf(path, part));
        continue;
      }
      Team parent = make_team(path);
      parent.teams = make_level(path + "/", part, depth - 1);
      parent.share = 0;
      for (const Team& child : parent.teams) parent.share += child.share;
      if (one_in(4)) parent.limit = {{.gpus = part + Gpus{below(4)}, .when = {.until = rough_ends}}};
      teams.push_back(std::move(parent));
    }
    return teams;
  }

  void add_teams() {
    world_.policy.teams = make_level("", open_gpus_, 2);
    if (one_in(2)) return;
    // Budgets never calm down, so this team has no jobs then.
    Team team = make_team("thrifty");
    team.budget = Budget{pick<Duration>({4h, 30h}), Period::day, one_in(2) ? WhenSpent::wait : WhenSpent::best_effort};
    if (one_in(2)) team.budget->weights["new"] = 2500;
    leaves_.push_back(team.path);
    world_.policy.teams.push_back(std::move(team));
  }

  void add_closures() {
    for (const Node& node : world_.cluster.nodes) {
      if (one_in(8)) {
        world_.policy.reservations.push_back({.name = "on-" + node.name,
                                              .team = pick(leaves_),
                                              .nodes = {node.name},
                                              .when = rough_window(),
                                              .lend = !one_in(3)});
      }
      if (one_in(6)) {
        const Time from = rough_time();
        world_.cluster.outages.push_back(
            {{node.name}, static_cast<OutageKind>(below(3)), from, from + (1 + below(10)) * 1h});
      }
    }
  }

  void add_constraints(JobRequest& request) {
    if (one_in(8)) request.nodes = pick({1, 2, 2, 4});
    if (one_in(8)) request.gpu_models = pick<std::vector<std::string>>({{"new"}, {"old"}, {"old", "new"}});
    if (one_in(12)) request.gpu_memory = 64;
    if (one_in(8)) request.resources.memory = pick({64, 200});
    if (one_in(8)) request.resources.cpus = pick({4, 24}) * one;
    if (one_in(16)) request.data = "secret";
    if (one_in(16)) request.pools = {"far", std::string{default_pool}};
    if (is_tight_ && one_in(2)) {
      request = {.team = request.team, .user = request.user, .resources = {Gpus{pick({1, 1, 2, 3, 6, 8})}}};
      request.resources.memory = pick({0, 0, 64, 200});
      if (one_in(4)) std::tie(request.checkpoints, request.time_limit) = std::pair{false, 20min};
    }
    if (has_finer_jobs_) add_finer_needs(request);
  }

  void add_finer_needs(JobRequest& request) {
    if (one_in(4)) {
      request.resources.gpus = Gpus::of_hundredths(pick({10, 25, 50, 70}));
      request.nodes.reset();
    } else if (one_in(3)) {
      request.within = rack_level;
      if (one_in(2)) request.within_for = pick<Duration>({10min, 2h});
      if (request.nodes == 4 && one_in(2)) request.segment = 2;
    }
    if (one_in(10)) request.resources.named = NamedAmounts{{{"nic", pick({1, 2})}}};
  }

  void add_habit(JobRequest& request) {
    if (one_in(3)) request.checkpoints = false;
    if (one_in(3)) request.checkpoint_every = pick<Duration>({10min, 25min, 1h});
    if (one_in(10)) request.max_loss = pick<Duration>({0s, 2h, unlimited});
    if (one_in(10)) request.resumable = false;
    if (one_in(12)) request.job_class = WorkloadClass::interactive;
  }

  void add_rough_job() {
    TraceJob job{.id = fmt::format("j{}", world_.trace.size() + 1),
                 .submit = !one_in(3) && !world_.trace.empty()
                               ? world_.trace.back().submit + pick<Duration>({0s, 10s, 4min})
                               : rough_time(),
                 .duration = pick<Duration>({1min, 10min, 1h, 3h, 6h})};
    JobRequest& request = job.request;
    request.team = pick(leaves_);
    request.user = fmt::format("u{}", below(3));
    request.resources.gpus = Gpus{pick({0, 1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 16, 24})};
    if (one_in(2)) request.min_runtime = pick<Duration>({0s, 10min, 15min, 2h, 8h});
    if (one_in(4)) request.tier = pick<std::string>({"urgent", "production", "best-effort", "best-effort"});
    if (one_in(4)) request.priority = below(3);
    if (one_in(8)) request.deadline = rough_time();
    if (one_in(6)) request.time_limit = pick<Duration>({20min, 2h});
    if (one_in(10)) request.preemptible = false;
    if (!all_save_) add_habit(request);
    if (one_in(16) && !world_.trace.empty()) request.after = {JobId{1 + below(std::ssize(world_.trace))}};
    if (one_in(8)) request.array = ArrayMember{.array = JobId{1}, .max_running = 2};
    add_constraints(request);
    // A twin, for which only the order inside the team decides.
    if (one_in(8) && !world_.trace.empty()) {
      request = world_.trace.back().request;
      request.priority = below(2);
    }
    if (request.job_class == WorkloadClass::interactive) job.idle_after = 20min;
    world_.trace.push_back(std::move(job));
  }

  void add_calm_jobs() {
    for (const auto& [team, part] : world_.calm_holdings) {
      for (std::int64_t count = part.count() + 3; count > 0; --count) {
        world_.trace.push_back(
            {.id = fmt::format("calm{}", world_.trace.size() + 1),
             .submit = calm_begins + below(24) * 10min,
             .duration = days{1000},
             .request = {.team = team, .user = "u0", .resources = {1_gpus}, .pools = {std::string{default_pool}}}});
      }
    }
  }

  std::mt19937_64 random_;
  bool has_finer_jobs_;  ///< Fractions, topology and named resources.
  bool is_tight_;        ///< Nearly all is guaranteed, and many plain jobs leave the nodes split or short of memory.
  World world_;
  bool all_save_ = true;
  bool lends_all_ = true;
  Gpus open_gpus_;
  std::vector<std::string> leaves_;
};

}  // namespace

World make_world(std::uint64_t seed) { return Maker{seed}.make(); }

}  // namespace allot::properties
