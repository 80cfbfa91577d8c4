#include "planner/online/online_planner.hpp"

#include <exception>
#include <string>
#include <utility>

#include "planner/online/pool_problem.hpp"
#include "planner/solve.hpp"

namespace allot {
namespace {

// These bound the work of one plan, however long the queue is.
constexpr std::size_t most_jobs = 64;
constexpr int most_alignments = 3;
constexpr planner::Effort effort = planner::greedy_only;

PoolPlan plan_for(Engine& engine, const Planning& planning, const DurationForecast& durations, const Outlooks& outlooks,
                  Time now) {
  const PoolSnapshot snapshot = engine.snapshot(planning.pool, most_jobs, now);
  if (snapshot.waiting.empty()) return {};
  const online_planning::Horizon horizon{planning, now};
  const bool has_services = outlooks && !engine.policy().services.empty();
  const online_planning::ServiceNeeds needs = online_planning::service_needs(
      engine, planning.pool, has_services ? outlooks(horizon.step, horizon.steps) : std::vector<Outlook>{}, horizon);

  online_planning::PoolProblem pool{snapshot, needs, durations, horizon};
  planner::Slots slots = planner::solve(pool.problem(), effort).jobs;
  for (int round = 0; round < most_alignments && pool.align_parts(slots); ++round) {
    slots = planner::solve(pool.problem(), effort).jobs;
  }
  return pool.plan_from(slots);
}

}  // namespace

void OnlinePlanner::advise(Engine& engine, const Outlooks& outlooks, Time now) const {
  if (!engine.is_due(now)) return;
  for (const Planning& planning : engine.policy().planned_pools) {
    PoolPlan plan;
    try {
      plan = plan_for(engine, planning, durations_, outlooks, now);
    } catch (const std::exception& error) {
      plan.failure = std::string{"planning failed: "} + error.what();
    }
    plan.pool = planning.pool;
    engine.set_plan(std::move(plan), now);
  }
}

}  // namespace allot
