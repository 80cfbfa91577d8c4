#include <algorithm>

#include <gtest/gtest.h>

#include "properties/seeds.hpp"
#include "properties/world.hpp"

namespace allot::properties {
namespace {

/// What a server would have in its store.
Saved stored_by(const Simulation& simulation) {
  const Engine& engine = simulation.engine();
  Saved saved{.claims = engine.claims(), .earmarks = engine.earmarks()};
  for (const Job* job : engine.jobs()) {
    saved.jobs.emplace_back(*job).request.after.erase_if(
        [&](JobId earlier) { return simulation.job(earlier).ended.has_value(); });
  }
  const Time since = Engine::remembers_since(engine.policy(), simulation.now());
  for (const Run& run : simulation.ended_runs()) {
    saved.last_run = std::max(saved.last_run, run.id);
    if (run.end >= since || engine.find(run.job) != nullptr) saved.runs.push_back(run);
  }
  for (const Run* run : engine.runs()) saved.runs.push_back(*run);
  std::ranges::sort(saved.runs, {}, &Run::id);
  return saved;
}

/// Makes the engine anew, and tells it what the back end reads from the GPUs.
void restart(const World& world, const Simulation& simulation, Engine& engine) {
  const Time now = simulation.now();
  Engine rebuilt{engine.policy(), engine.cluster(), now, stored_by(simulation)};
  const std::vector<TeamStatus> before = engine.teams(now);
  const std::vector<TeamStatus> after = rebuilt.teams(now);
  const auto [was, is] = std::ranges::mismatch(before, after);
  EXPECT_TRUE(was == before.end()) << was->team << " at " << in_seconds(now) << " had used " << in_seconds(was->used)
                                   << ", and now " << in_seconds(is->used);
  for (const Run* run : rebuilt.runs()) {
    const std::optional<Duration> idle_after = world.trace[number(run->job) - 1].idle_after;
    if (idle_after && run->start + *idle_after <= now) rebuilt.set_idle(run->id, run->start + *idle_after, now);
  }
  engine = std::move(rebuilt);
}

struct Decided {
  std::vector<Run> runs;
  std::vector<std::pair<Time, JobId>> warnings;
};

Decided replay_with_restarts(const World& world, std::optional<int> every) {
  std::optional<Simulation> simulation;
  SimulationOptions options = world.options;
  options.until = world.calm_begins;
  options.restart_cost = {};  // A replay's runs then say of lost work what a server's would.
  options.advise = [&, steps = 0](Engine& engine, Time /*now*/) mutable {
    if (every && ++steps % *every == 0) restart(world, *simulation, engine);
  };
  simulation.emplace(world.policy, world.cluster, world.trace, options);
  Decided decided;
  while (simulation->step()) {
    for (const IdleWarning& warning : simulation->decisions().warnings)
      decided.warnings.emplace_back(simulation->now(), warning.job);
  }
  decided.runs = std::move(*simulation).finish().runs;
  // A claim that was dropped has used up an id which no store knows.
  for (Run& run : decided.runs) run.id = {};
  return decided;
}

TEST(RandomWorlds, AreDecidedAlikeHoweverOftenTheServerRestarts) {
  for (const std::uint64_t seed : seeds(WORLDS)) {
    SCOPED_TRACE("ALLOT_FIRST_SEED=" + std::to_string(seed));
    const World world = make_world(seed);
    const Decided steady = replay_with_restarts(world, std::nullopt);
    const Decided restarted = replay_with_restarts(world, 3);
    const auto [differs, other] = std::ranges::mismatch(steady.runs, restarted.runs);
    EXPECT_TRUE(differs == steady.runs.end() && other == restarted.runs.end())
        << "from the run at " << (differs == steady.runs.end() ? 0 : in_seconds(differs->start));
    EXPECT_TRUE(steady.warnings == restarted.warnings);
  }
}

}  // namespace
}  // namespace allot::properties
