#include "engine/plan/planned_starts.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

constexpr Duration longest_starvation = std::chrono::days{1};

}  // namespace

bool is_starved_by_the_plan(const State& state, const Candidate& job) {
  const Account& team = state.ledger()[state.ledger().of_team(job.pool(), job.entry->team)];
  const Time since = std::max(team.last_billed, job.demand.queued_since);
  return job.charged() && team.charged == Gpus{} && state.ledger().last_tick() - since >= longest_starvation;
}

bool goes_before_the_plan(const State& state, const Candidate& job) {
  return job.is_replica() || job.guaranteed_levels > 0 || job.fits_reservation || job.express || job.gpus == Gpus{} ||
         is_starved_by_the_plan(state, job);
}

bool waits_for_the_plan(const State& state, const Candidate& job) {
  return state.plan(job.pool()) != nullptr && job.tier == Tier::normal && !goes_before_the_plan(state, job);
}

std::optional<Allocation> allocate_by_plan(const State& state, Candidate job, const ActivePlan::Bounds& bounds,
                                           bool due) {
  job.due = due;
  const auto leaves_enough = [&](const Allocation& allocation) {
    const Gpus takes = job.gpus - allocation.cost.harm.all;
    return takes <= Gpus{} || state.occupancy().free_soon(job.pool()).total() - takes >= bounds.leave_free;
  };
  // Free GPUs come first wherever they are, or a run would be preempted that could have been spared. For a job on
  // several nodes, placement picks the racks.
  std::optional<Allocation> allocation = Allocator{state, job}.without_waiting();
  const auto is_avoided = [&](const Slice& slice) { return std::ranges::count(bounds.avoid, slice.node) > 0; };
  if (allocation && std::ranges::any_of(allocation->placement, is_avoided)) {
    job.avoid = bounds.avoid;
    std::optional<Allocation> elsewhere = Allocator{state, job}.without_waiting();
    const bool is_as_good = elsewhere && elsewhere->placement.size() == 1 && elsewhere->victims.empty();
    if (is_as_good) {
      allocation = std::move(elsewhere);
    } else if (!due) {
      return std::nullopt;
    }
  }
  return allocation && (due || leaves_enough(*allocation)) ? allocation : std::nullopt;
}

std::vector<PlanStatus> plan_statuses(const State& state) {
  std::vector<PlanStatus> statuses;
  for (const Planning& planning : state.layout().policy().planned_pools) {
    const std::optional<PoolIndex> pool = state.layout().find_pool(planning.pool);
    if (!pool) continue;
    PlanStatus& status = statuses.emplace_back(PlanStatus{planning.pool, state.plan(*pool) != nullptr});
    const ActivePlan* last = state.last_advice(*pool);
    if (last == nullptr) {
      status.failure = "no plan has been made";
      continue;
    }
    status.made = last->made;
    if (!status.followed) status.failure = last->failure.empty() ? "the last plan is out of date" : last->failure;
    for (const ActivePlan::Start& planned : last->starts) {
      if (status.followed && planned.start) status.starts[planned.job] = *planned.start;
    }
  }
  return statuses;
}

}  // namespace allot::engine
