#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "properties/audit.hpp"
#include "properties/seeds.hpp"

namespace allot::properties {
namespace {

void audit_the_calm(const Books& books, Findings& findings) {
  // A large job that is left from the rough days may have to take turns for ever.
  const auto is_left_over = [&](const auto& item) {
    const Run& run = item.second;
    return run.start > books.world().calm_begins + books.policy().window &&
           books.result(run.job).submitted < books.world().calm_begins;
  };
  if (std::ranges::any_of(books.runs(), is_left_over)) return;
  for (const Run& run : books.decisions().stops)
    findings.expect(false, "no useless preemption: stops cease", run.job, books);
  for (const auto& [team, part] : books.world().calm_holdings) {
    findings.expect(books.in_use({team, std::string{default_pool}}, stays) == part,
                    "fair share: teams settle at their shares", {}, books);
  }
}

void audit(const World& world, Findings& findings) {
  Simulation simulation{world.policy, world.cluster, world.trace, world.options};
  Books books{world, simulation};
  Deadlines deadlines;
  Time last_look{};
  while (findings.breaches().empty() && simulation.step()) {
    // In the calm, most steps only look at fair-share usage and find nothing to do.
    const Decisions& decisions = simulation.decisions();
    const bool is_idle_look = simulation.now() > world.calm_begins + std::chrono::days{1} && decisions.starts.empty() &&
                              decisions.stops.empty();
    if (is_idle_look && simulation.now() < last_look + world.policy.window) continue;
    last_look = simulation.now();
    books.catch_up();
    audit_stops(books, findings);
    audit_losses(books, findings);
    if (simulation.now() >= world.settled_by) audit_the_calm(books, findings);
    deadlines.audit(books, findings);
    audit_runs(books, findings);
    // Otherwise the next step has the rest of this decision.
    if (decisions.wake > simulation.now()) audit_reasons(books, findings);
  }
}

TEST(RandomWorlds, KeepEveryPromiseAndCalmDown) {
  std::map<std::string_view, std::size_t> checked;
  for (const std::uint64_t seed : seeds(WORLDS)) {
    Findings findings;
    audit(make_world(seed), findings);
    if (!findings.breaches().empty()) ADD_FAILURE() << "ALLOT_FIRST_SEED=" << seed << ": " << findings.breaches()[0];
    for (const auto& [promise, count] : findings.checked()) checked[promise] += count;
  }
  // A check that no world reaches would pass whatever the engine did.
  if (seeds(WORLDS).size() < enough_for_every_check) return;
  for (const std::string_view rare :
       {"the queue: stopped for a priority in its own team",
        "guarantees: stopped for a guarantee",
        "guarantees: a job within guarantee has its claim within reclaim_after",
        "fair share: teams settle at their shares",
        "time-slicing: stopped for a higher tier",
        "time-slicing: stopped for a job that it overtook",
        "time-slicing: stopped for an express job",
        "no starvation: stopped for the job whose GPUs it used",
        "budgets: only a spent budget stops",
        "reservations: an open reservation has no other team's charged run",
        "idle runs: an idle run is ended on time",
        "outages: a drained node empties",
        "why: it starts by the time given",
        "no lost work: no stop destroys more than max_loss",
        "no lost work: a stop that nothing hurries waits for the next save",
        "no lost work: after a loss, the next run gets twice as old",
        "no lost work: a job that cannot save meets no maintenance or reservation",
        "no lost work: jobs that cannot save fit under the limits to come",
        "no lost work: a job that cannot save backfills by its time limit",
        "lending: a firm guarantee is lent only to runs that can stop",
        "lending: others use no more of a guarantee than lend.gpus",
        "guarantees: a run that is moved starts again at once",
        "CPUs and memory: a guarantee takes back only an excess",
        "no starvation: earmarks are for different nodes",
        "no useless preemption: a far larger run is stopped only if smaller ones would not do",
        "topology: a job lies within one domain",
        "topology: a job spreads only when it has waited",
        "fractions: a fraction lies on one GPU",
        "why: no domain",
        "why: unsaved work",
        "why: not lent"}) {
    EXPECT_GT(checked[rare], 0) << rare;
  }
}

TEST(RandomWorlds, ThatOnceBrokeAPromiseKeepIt) {
  // A firm lender's own run was the victim; a job that is not resumable was expected to save.
  for (const std::uint64_t seed : {121, 178}) {
    World world = make_world(seed);
    world.options.until = world.calm_begins;
    Findings findings;
    audit(world, findings);
    EXPECT_EQ(findings.breaches(), std::vector<std::string>{}) << "ALLOT_FIRST_SEED=" << seed;
  }
}

TEST(RandomWorlds, KeepThePromisesBesideWhatIsTaken) {
  std::size_t explained = 0;
  for (const std::uint64_t seed : seeds((WORLDS + 2) / 3)) {
    World world = make_world(seed);
    Node& node = world.cluster.nodes.at(seed % world.cluster.nodes.size());
    node.taken = {.gpus = std::min(node.capacity.gpus, Gpus{1 + static_cast<std::int64_t>(seed % 3)})};
    // The calm's jobs divide a whole pool.
    world.options.until = world.calm_begins;
    Findings findings;
    audit(world, findings);
    if (!findings.breaches().empty()) ADD_FAILURE() << "ALLOT_FIRST_SEED=" << seed << ": " << findings.breaches()[0];
    explained += findings.checked().count("why: capacity taken");
  }
  if (seeds(WORLDS).size() < enough_for_every_check) return;
  EXPECT_GT(explained, 0);
}

ReplayResult replay(const World& world, Mode mode) {
  SimulationOptions options = world.options;
  options.mode = mode;
  options.until = world.trace.back().submit + std::chrono::days{1};
  return Simulation{world.policy, world.cluster, world.trace, options}.finish();
}

TEST(RandomWorlds, AreDecidedAlikeByAPlainEngine) {
  for (const std::uint64_t seed : seeds(WORLDS)) {
    const World world = make_world(seed);
    EXPECT_TRUE(replay(world, Mode::fast).runs == replay(world, Mode::plain).runs) << "ALLOT_FIRST_SEED=" << seed;
  }
}

/// It has more runs than a draw takes, and enough teams for most to be hopeless at any time.
World crowded_world() {
  World world;
  world.policy.express = Express{};
  for (int node = 0; node < 100; ++node) {
    world.cluster.nodes.push_back({.name = fmt::format("n{}", node), .capacity = {8_gpus, plenty, plenty}});
  }
  for (int branch = 0; branch < 3; ++branch) {
    Team& parent = world.policy.teams.emplace_back(Team{.path = fmt::format("d{}", branch)});
    for (int leaf = 0; leaf < 4; ++leaf) {
      parent.teams.push_back({.path = fmt::format("d{}/t{}", branch, leaf), .guarantee = {{Gpus{8 * leaf}}}});
    }
  }
  for (int job = 0; job < 900; ++job) {
    TraceJob& row = world.trace.emplace_back();
    row.request.team = fmt::format("d{}/t{}", job * job % 7 % 3, job * 5 % 11 % 4);
    row.request.resources.gpus = Gpus{job % 23 == 0 ? 8 << (job % 3) : 1};
    if (job % 50 == 49) row.request.min_runtime = std::chrono::minutes{10};
    row.submit = Time{std::chrono::seconds{job < 750 ? job : 40 * (job - 700)}};
    row.duration = std::chrono::minutes{70 + (job * 37 % 200)};
  }
  world.options.until = Time{std::chrono::minutes{100}};
  return world;
}

TEST(ACrowdedWorld, IsDecidedAlikeByAPlainEngine) {
  World world = crowded_world();
  const ReplayResult fast = Simulation{world.policy, world.cluster, world.trace, world.options}.finish();
  EXPECT_GT(std::ranges::count_if(fast.runs, [](const allot::Run& run) { return run.gave_way.has_value(); }), 20);
  if (WORLDS < enough_for_every_check) return;  // Under the sanitizers, the plain mode takes minutes.
  world.options.mode = Mode::plain;
  EXPECT_TRUE(fast.runs == Simulation(world.policy, world.cluster, world.trace, world.options).finish().runs);
}

/// Two teams fill the pool, and a minute later 80 others want their guarantees, so that most of these have to rest.
World world_of_many_guarantees(std::uint64_t seed) {
  using std::chrono::minutes, std::chrono::seconds;
  std::mt19937_64 draw{seed};
  World world{.calm_begins = never, .settled_by = never, .teams_rest = true};
  for (int node = 0; node < 30; ++node)
    world.cluster.nodes.push_back({.name = fmt::format("n{}", node), .capacity = {8_gpus, plenty, plenty}});
  world.policy.teams = {{.path = "early"}, {.path = "eager"}};
  const auto add = [&](std::string team, int gpus, Duration submit, bool saves) {
    TraceJob& row = world.trace.emplace_back();
    row.request = {.team = std::move(team), .resources = {Gpus{gpus}}, .checkpoints = saves};
    row.request.priority = static_cast<int>(draw() % 3);
    row.submit = Time{submit};
    row.duration = minutes{4 + (draw() % 60)};
  };
  for (int job = 0; job < 110; ++job)
    add(job % 2 == 0 ? "early" : "eager", 1 << (draw() % 3), seconds{job / 4}, seed % 2 == 0 || job % 8 == 0);
  for (int team = 0; team < 80; ++team) {
    if (team % 20 == 0) world.policy.teams.push_back({.path = fmt::format("d{}", team / 20)});
    const std::string path = fmt::format("d{}/t{}", team / 20, team);
    world.policy.teams.back().teams.push_back({.path = path, .guarantee = {{Gpus{2 + (team % 2)}}}});
    // Those that come late find the borrowers protected, unless they save.
    const Duration comes = seed % 4 == 1 ? minutes{16} : minutes{1};
    for (const int gpus : {1, 2, 4}) add(path, gpus, comes + seconds{draw() % 30}, draw() % 4 > 0);
  }
  std::ranges::stable_sort(world.trace, {}, &TraceJob::submit);
  world.options.until = Time{minutes{40}};
  return world;
}

TEST(WorldsOfManyGuarantees, KeepEveryPromiseAndAreDecidedAlikeByAPlainEngine) {
  for (const std::uint64_t seed : seeds(4)) {
    World world = world_of_many_guarantees(seed);
    const ReplayResult fast = Simulation{world.policy, world.cluster, world.trace, world.options}.finish();
    EXPECT_GT(std::ranges::count(fast.runs, Outcome::reclaimed, &allot::Run::outcome), 0);
    if (WORLDS < enough_for_every_check) return;  // Under the sanitizers, the rest takes minutes.
    Findings findings;
    audit(world, findings);
    EXPECT_EQ(findings.breaches(), std::vector<std::string>{}) << "ALLOT_FIRST_SEED=" << seed;
    world.options.mode = Mode::plain;
    EXPECT_TRUE(fast.runs == Simulation(world.policy, world.cluster, world.trace, world.options).finish().runs)
        << "ALLOT_FIRST_SEED=" << seed;
  }
}

}  // namespace
}  // namespace allot::properties
