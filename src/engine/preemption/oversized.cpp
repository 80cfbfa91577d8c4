#include "engine/preemption/oversized.hpp"

#include <algorithm>

#include "engine/queue/candidate.hpp"

namespace allot::engine {
namespace {

/// Whether or not it may preempt them: they will come of age, or end. One that never has to leave is of no use.
bool would_do(const LiveRun& run, Gpus largest) { return run.gpus <= largest && (run.preemptible() || run.time_left); }

bool has_room_without_smaller_runs(const State& state, const Candidate& job, const Shape& shape, Gpus largest) {
  const Resources least = shape.least();
  Gpus missing = job.gpus;
  return std::ranges::any_of(shape.nodes(), [&](NodeIndex node) {
    state.count_work(1);
    if (state.timeline().is_closed(node, job.entry->team)) return false;
    Room room = state.occupancy().free_soon()[node];
    for (const RunSlot slot : state.occupancy().runs_on(node)) {
      const LiveRun& run = state[slot];
      if (run.stays() && would_do(run, largest)) room.book(*slice_on(run.placement, node), Side::out);
    }
    if (!room.fits(least)) return false;
    missing -= shape.spread == Spread::equal_parts ? least.gpus : room.free.gpus;
    return missing <= Gpus{};
  });
}

/// Under a limit that it would pass, only the runs that count in that limit would do.
bool is_under_limits_without_smaller_runs(const State& state, const Candidate& job, Gpus largest) {
  return std::ranges::all_of(job.owner->counted_in, [&](AccountIndex index) {
    const Account& account = state.ledger()[index];
    Gpus excess = account.committed + job.gpus - account.limit;
    return excess <= Gpus{} || std::ranges::any_of(account.holdings, [&](const Holding& holding) {
             if (holding.phase <= Phase::running && would_do(state[holding.slot], largest)) excess -= holding.gpus;
             return excess <= Gpus{};
           });
  });
}

}  // namespace

Gpus largest_victim(const State& state, const Candidate& job) {
  const Gpus waiting =
      std::max(state.queue().waiting(state.ledger().of_team(job.pool(), job.entry->team)).gpus, job.weight);
  if (!job.charged() || !is_oversized(state.runs(job.pool()).largest(), waiting) || has_waited_long(state, job))
    return no_limit;
  const Gpus largest = oversize * waiting;
  const auto has_room = [&](const Shape& shape) { return has_room_without_smaller_runs(state, job, shape, largest); };
  return is_under_limits_without_smaller_runs(state, job, largest) && std::ranges::any_of(job.shapes(), has_room)
             ? largest
             : no_limit;
}

}  // namespace allot::engine
