#include "engine/preemption/harm.hpp"

#include <algorithm>

#include "engine/preemption/oversized.hpp"

namespace allot::engine {

Cost cost_of(const State& state, const Candidate& job, std::span<const Victim> victims) {
  Cost cost{{.ready = state.now()}};
  auto& [harm, blame] = cost;
  for (const Victim& victim : victims) harm.ready = std::max(harm.ready, victim.right.from);
  const bool is_planned = state.plan(job.pool()) != nullptr;
  for (const auto& [run, right] : victims) {
    const Gpus size = std::max(run->weight, Gpus::of_hundredths(1));
    harm.all += run->gpus;
    blame.newest = std::min(blame.newest, -number(run->id()));
    if (run->may_lose_work() && right.way == PreemptionRight::Way::stops && harm.ready < never) {
      (run->charged() ? harm.lost : harm.lost_by_best_effort) += size * loss_at(*run, harm.ready, state.now());
    }
    const Account& owner = state.ledger()[run->owner];
    const std::size_t level = std::min(parting_level(*job.owner, owner), owner.path.size() - 1);
    blame.fair_share_usage =
        std::max(blame.fair_share_usage, -state.shares().fair_share_usage(state.ledger()[owner.path[level]]));
    blame.priority = std::max(blame.priority, run->priority());
    if (!run->charged()) continue;
    if (run->is_replica()) harm.serving += run->gpus;
    if (is_oversized(run->gpus, job.weight)) harm.oversized += run->gpus;
    if (run->minimum_ends() > harm.ready) harm.reclaimed += size;
    harm.tier = std::max(harm.tier, run->tier);
    if (is_planned) harm.value += run->gpus.hundredths() * value_of(state.layout(), run->team, run->tier);
    harm.charged += size;
  }
  return cost;
}

}  // namespace allot::engine
