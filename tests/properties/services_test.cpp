// The rules of services, in the random worlds with services added.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <random>

#include <gtest/gtest.h>

#include "properties/world.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

struct ServedWorld {
  World world;
  std::vector<DemandRecord> demand;

  [[nodiscard]] Simulation simulation(Mode mode = Mode::fast) const {
    SimulationOptions options = world.options;
    options.demand = demand;
    options.mode = mode;
    return {world.policy, world.cluster, world.trace, options};
  }
};

std::uint64_t worlds() {
  const char* chosen = std::getenv("ALLOT_SEEDS");
  return chosen == nullptr ? WORLDS : std::stoull(chosen);
}

/// Each demand has a daily wave, spikes and gaps.
ServedWorld with_services(std::uint64_t seed) {
  ServedWorld served{make_world(seed)};
  World& world = served.world;
  world.options.until = world.calm_begins;
  std::mt19937_64 random{seed};
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  std::vector<const Team*> leaves = world.policy.all_teams();
  std::erase_if(leaves, [](const Team* team) { return !team->teams.empty(); });
  const Time begins = std::ranges::min(world.trace, {}, &TraceJob::submit).submit;
  for (const std::string name : {"chat", "search"}) {
    const JobRequest replica{
        .team = leaves[below(leaves.size())]->path, .resources = {Gpus{1 << below(3)}}, .service = name};
    world.policy.services.push_back({.name = name,
                                     .replica = replica,
                                     .min_replicas = below(2),
                                     .max_replicas = 2 + below(6),
                                     .warm_up = below(4) * 5min});
    DemandRecord& record = served.demand.emplace_back(DemandRecord{name});
    for (Time time = begins; time < world.calm_begins; time += below(40) == 0 ? 3h : 10min) {
      const auto hour = static_cast<double>((time - begins) / 1h % 24);
      record.stretches.push_back({{time, time + 10min}, (std::abs(hour - 12) / 3) + (below(30) == 0 ? below(6) : 0)});
    }
  }
  return served;
}

/// Judges each instant of one replay, and counts the cases that it has seen.
class Judge {
 public:
  Judge(const World& world, const Simulation& simulation, std::map<std::string, int>& seen)
      : world_{world}, simulation_{simulation}, seen_{seen} {}

  void look() {
    for (const std::vector<Run>& ended = simulation_.ended_runs(); ended_ < ended.size(); ++ended_) {
      live_.erase(ended[ended_].id);
      if (is_replica(ended[ended_].job)) judge_end(ended[ended_]);
    }
    for (const Run& run : simulation_.decisions().starts) {
      live_[run.id] = run;
      if (is_replica(run.job)) judge_start(run);
    }
    for (const Run& run : simulation_.decisions().stops) {
      if (run.gave_way) judge_stop(run, *run.gave_way);
    }
    for (const Run& run : simulation_.decisions().demotions) EXPECT_FALSE(is_replica(run.job));
    const std::vector<ServiceStatus> statuses = simulation_.services();
    for (std::size_t i = 0; i < statuses.size(); ++i) judge_count(world_.policy.services[i], statuses[i]);
    judge_nodes();
  }

 private:
  [[nodiscard]] bool is_replica(JobId job) const { return number(job) > std::ssize(world_.trace); }

  [[nodiscard]] TeamStatus status_of(const Run& run) const {
    const std::vector<TeamStatus> teams = simulation_.engine().teams(simulation_.now());
    return *std::ranges::find_if(
        teams, [&](const TeamStatus& team) { return team.team == run.team && team.pool == run.pool; });
  }

  void judge_start(const Run& run) const {
    EXPECT_FALSE(run.express || run.best_effort_since || run.attempt > 1 || !run.debts.backfills.empty());
    const TeamStatus team = status_of(run);
    EXPECT_LE(team.in_use, team.limit.value_or(no_limit));
    for (const Outage& outage : world_.cluster.outages) {
      if (run.start < outage.from || run.start >= outage.until) continue;
      for (const Part& part : run.parts) EXPECT_EQ(std::ranges::count(outage.nodes, part.node), 0);
    }
  }

  void judge_end(const Run& run) {
    ++seen_[std::string{name_of(run.outcome)}];
    for (const Outcome other : {Outcome::finished, Outcome::budget, Outcome::idle, Outcome::time_limit}) {
      EXPECT_NE(run.outcome, other);
    }
  }

  void judge_stop(const Run& run, const GaveWay& gave_way) {
    if (is_replica(run.job)) {
      ++seen_["a replica gives way"];
      EXPECT_EQ(gave_way.rule, PreemptionRule::guarantee);
      Gpus of_team;
      for (const auto& [id, other] : live_) {
        const bool counts = is_replica(other.job) || !simulation_.engine().find(other.job)->terms.preemptible;
        if (counts && other.team == run.team && other.pool == run.pool) of_team += other.gpus();
      }
      for (const Claim& claim : simulation_.engine().claims())
        of_team += claim.run.team == run.team ? claim.run.gpus() : Gpus{};
      EXPECT_GT(of_team, status_of(run).guarantee) << "only one that borrows";
    }
    if (!is_replica(gave_way.to) || run.best_effort_since) return;
    ++seen_[gave_way.rule == PreemptionRule::guarantee ? "a replica reclaims" : "a replica borrows"];
    const Duration reclaim_after = world_.policy.find(simulation_.job(gave_way.to).team)->contract.reclaim_after;
    const bool reclaims = gave_way.rule == PreemptionRule::guarantee;
    EXPECT_GE(simulation_.now() - run.start, reclaims ? std::min(run.min_runtime, reclaim_after) : run.min_runtime);
  }

  void judge_count(const Service& service, const ServiceStatus& status) {
    EXPECT_GE(status.wanted, service.min_replicas);
    EXPECT_LE(status.wanted, service.max_replicas);
    EXPECT_LE(status.waiting + status.warming + status.serving - status.leaving, status.wanted);
    const auto [before, is_first] = wanted_.try_emplace(service.name, status.wanted);
    if (status.quiet) {
      ++seen_["quiet"];
      EXPECT_EQ(status.wanted, before->second);
    } else {
      EXPECT_GE(status.wanted, std::min(replicas_for(service, status.demand.value().demand), service.max_replicas));
    }
    before->second = status.wanted;
  }

  void judge_nodes() const {
    std::map<std::string, Gpus> in_use;
    for (const auto& [id, run] : live_) {
      for (const Part& part : run.parts) in_use[part.node] += part.resources.gpus;
    }
    for (const Node& node : world_.cluster.nodes) EXPECT_LE(in_use[node.name], node.capacity.gpus);
  }

  const World& world_;
  const Simulation& simulation_;
  std::map<std::string, int>& seen_;
  std::size_t ended_ = 0;
  std::map<RunId, Run> live_;
  std::map<std::string, int> wanted_;
};

TEST(WorldsWithServices, KeepPromise19) {
  std::map<std::string, int> seen;
  for (std::uint64_t seed = 1; seed <= worlds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const ServedWorld served = with_services(seed);
    Simulation simulation = served.simulation();
    Judge judge{served.world, simulation, seen};
    while (!HasFailure() && simulation.step()) judge.look();
  }
  if (worlds() < 50) return;
  for (const char* rare :
       {"a replica gives way", "a replica reclaims", "a replica borrows", "quiet", "scaled", "node-failed"}) {
    EXPECT_GT(seen[rare], 0) << rare;
  }
}

TEST(WorldsWithServices, AreDecidedAlikeInBothModes) {
  for (std::uint64_t seed = 1; seed <= worlds(); ++seed) {
    const ServedWorld served = with_services(seed);
    EXPECT_TRUE(served.simulation(Mode::fast).finish().runs == served.simulation(Mode::plain).finish().runs) << seed;
  }
}

TEST(WorldsWithServices, HaveTheSamePastWhateverTheirFuture) {
  std::size_t with_another_future = 0;
  // It goes on to a world in which the demand matters, since any other would pass whatever the scaler knew.
  for (std::uint64_t seed = 1; seed <= (worlds() + 2) / 3 || (with_another_future == 0 && seed <= 10); ++seed) {
    const ServedWorld served = with_services(seed);
    ServedWorld other = served;
    const Time parting = served.world.calm_begins - 12h;
    for (DemandStretch& stretch : other.demand.front().stretches)
      stretch.demand += stretch.span.from >= parting ? 50 : 0;

    Simulation first = served.simulation();
    Simulation second = other.simulation();
    while (first.step() && second.step() && first.now() < parting) {
      ASSERT_EQ(first.now(), second.now()) << seed;
      ASSERT_TRUE(first.decisions().starts == second.decisions().starts) << seed;
      ASSERT_EQ(first.services().front().forecast, second.services().front().forecast) << seed;
    }
    with_another_future += std::move(first).finish().runs == std::move(second).finish().runs ? 0 : 1;
  }
  EXPECT_GT(with_another_future, 0);
}

}  // namespace
}  // namespace allot::properties
