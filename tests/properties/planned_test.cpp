#include <algorithm>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include "engine/plan/pool_plan.hpp"
#include "properties/audit.hpp"
#include "properties/seeds.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

/// The rough days of a random world, with every pool planned and teams of unequal value.
World planned_world(std::uint64_t seed) {
  World world = make_world(seed);
  world.options.until = world.calm_begins;
  for (const std::string& pool : world.cluster.pools()) {
    world.policy.planned_pools.push_back({.pool = pool, .step = 20min, .horizon = 4h});
  }
  std::mt19937_64 random{seed};
  const auto give_values = [&](std::vector<Team>& teams, const auto& again) -> void {
    for (Team& team : teams) {
      team.value = static_cast<Thousandths>(random() % 4) * one;
      again(team.teams, again);
    }
  };
  give_values(world.policy.teams, give_values);
  return world;
}

/// Advice by chance: about jobs, runs and nodes that may not exist, at times that may be past, or none for hours.
class Saboteur {
 public:
  explicit Saboteur(std::uint64_t seed) : random_{seed} {}

  void operator()(Engine& engine, Time now) {
    if (now < silent_until_) return;
    if (one_in(100)) silent_until_ = now + 2h;
    for (const std::string& pool : engine.cluster().pools()) {
      PoolPlan plan{.pool = pool, .kept = kept(engine), .failure = one_in(50) ? "by chance" : ""};
      const std::vector<const Job*> jobs = engine.jobs();
      for (int count = below(12); count > 0 && !jobs.empty(); --count) {
        const JobId job = one_in(10) ? JobId{below(1000) - 10} : jobs[below(std::ssize(jobs))]->id;
        plan.starts.push_back({job, one_in(5) ? std::nullopt : std::optional{now + (below(4) - 2) * 1h}, kept(engine)});
      }
      for (const Run* run : engine.runs()) plan.yielding.push_back(one_in(5) ? RunId{below(1000)} : run->id);
      engine.set_plan(std::move(plan), now);
    }
  }

 private:
  int below(std::int64_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int odds) { return below(odds) == 0; }

  Kept kept(const Engine& engine) {
    Kept made{.nodes = {"nowhere"}, .gpus = one_in(3) ? no_limit : Gpus{below(8) - 4}};
    for (const Node& node : engine.cluster().nodes) {
      if (one_in(3)) made.nodes.push_back(node.name);
    }
    return made;
  }

  std::mt19937_64 random_;
  Time silent_until_;
};

/// Returns how often each promise was put to the test.
template <typename Prepare>
std::map<std::string_view, std::size_t> audit_planned_worlds(Prepare prepare) {
  std::map<std::string_view, std::size_t> checked;
  for (const std::uint64_t seed : seeds(WORLDS)) {
    World world = planned_world(seed);
    prepare(world, seed);
    Simulation simulation{world.policy, world.cluster, world.trace, world.options};
    Books books{world, simulation};
    Deadlines deadlines;
    Findings findings;
    while (findings.breaches().empty() && simulation.step()) {
      books.catch_up();
      audit_stops(books, findings);
      audit_losses(books, findings);
      deadlines.audit(books, findings);
      audit_runs(books, findings);
      for (const PlanStatus& status : simulation.engine().plans()) {
        findings.expect(status.followed || world.options.advise, "services: the online planner never fails", {}, books);
      }
    }
    if (!findings.breaches().empty()) ADD_FAILURE() << "ALLOT_FIRST_SEED=" << seed << ": " << findings.breaches()[0];
    for (const auto& [promise, count] : findings.checked()) checked[promise] += count;
  }
  return checked;
}

void expect_the_rare_checks(std::map<std::string_view, std::size_t> checked) {
  if (seeds(WORLDS).size() < enough_for_every_check) return;
  for (const std::string_view rare :
       {"time-slicing: stopped for a more valuable job",
        "guarantees: a job within guarantee has its claim within reclaim_after",
        "time-slicing: stopped for a higher tier", "time-slicing: stopped for an express job",
        "budgets: only a spent budget stops", "reservations: an open reservation has no other team's charged run",
        "outages: a drained node empties"}) {
    EXPECT_GT(checked[rare], 0) << rare;
  }
}

TEST(PlannedWorlds, KeepTheOtherPromisesWhateverTheAdviceSays) {
  expect_the_rare_checks(
      audit_planned_worlds([](World& world, std::uint64_t seed) { world.options.advise = Saboteur{seed}; }));
}

TEST(PlannedWorlds, KeepTheOtherRulesUnderTheOnlinePlanner) {
  expect_the_rare_checks(audit_planned_worlds([](World& /*world*/, std::uint64_t /*seed*/) {}));
}

TEST(PlannedWorlds, GiveTheSameRunsEachTimeInBothModes) {
  for (const std::uint64_t seed : seeds((WORLDS + 2) / 3)) {
    World world = planned_world(seed);
    const ReplayResult fast = Simulation{world.policy, world.cluster, world.trace, world.options}.finish();
    world.options.mode = Mode::plain;
    const ReplayResult plain = Simulation{world.policy, world.cluster, world.trace, world.options}.finish();
    EXPECT_TRUE(fast.runs == plain.runs) << "ALLOT_FIRST_SEED=" << seed;
  }
}

}  // namespace
}  // namespace allot::properties
