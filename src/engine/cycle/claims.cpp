#include "engine/cycle/claims.hpp"

#include <algorithm>
#include <vector>

#include "engine/placement/what_if.hpp"

namespace allot::engine {
namespace {

bool is_void(const State& state, const LiveRun& claim) {
  const auto closed = [&](const Slice& slice) { return state.timeline().is_closed(slice.node, claim.team); };
  const auto too_small = [&](AccountIndex account) { return state.ledger()[account].limit < claim.gpus; };
  return state.now() >= claim.due + patience || std::ranges::any_of(claim.placement, closed) ||
         std::ranges::any_of(state.ledger()[claim.owner].counted_in, too_small);
}

/// Whether some of what it counted on has been taken since.
bool is_dispossessed(const State& state, const LiveRun& claim) {
  const Occupancy& occupancy = state.occupancy();
  return std::ranges::any_of(claim.placement, [&](const Slice& slice) {
    return occupancy.taken()[slice.node] != Resources{} && occupancy.free_soon()[slice.node].is_overfull();
  });
}

/// The claims that still wait, and what is left beside what they keep free.
struct Pending {
  std::vector<const LiveRun*> claims;
  Space left;
};

bool is_ready(const State& state, const LiveRun& claim, const Pending& older) {
  const auto under_limit = [&](AccountIndex index) {
    const Account& account = state.ledger()[index];
    Gpus total = account.in_use + claim.gpus;
    for (const LiveRun* other : older.claims)
      total += kept_under_limit(state, index, other->owner, other->gpus, other->victims);
    return total <= account.limit;
  };
  return older.left.has_room_for(claim.placement) &&
         std::ranges::all_of(state.ledger()[claim.owner].counted_in, under_limit);
}

/// Whether the two need the same room, on a node or under a limit, and there is not enough of it.
bool collide(const State& state, const LiveRun& claim, const LiveRun& run) {
  const auto is_overfull = [&](const Slice& slice) {
    return slice_on(run.placement, slice.node) != nullptr && state.occupancy().free_soon()[slice.node].is_overfull();
  };
  const auto is_over_limit = [&](AccountIndex index) {
    const Account& account = state.ledger()[index];
    return account.committed > account.limit && state.ledger()[run.owner].counts_in(index);
  };
  return std::ranges::any_of(claim.placement, is_overfull) ||
         std::ranges::any_of(state.ledger()[claim.owner].counted_in, is_over_limit);
}

/// The youngest first, since the older ones may then be met.
template <typename Predicate>
void drop_claims(State& state, Predicate must_go) {
  for (const RunId id : std::vector<RunId>{state.claims().rbegin(), state.claims().rend()}) {
    if (must_go(state[id])) state.drop_claim(id);
  }
}

}  // namespace

void drop_claims_beside(State& state, const LiveRun& run) {
  drop_claims(state, [&](const LiveRun& claim) { return std::ranges::count(claim.victims, run.id()) > 0; });
  drop_claims(state, [&](const LiveRun& claim) { return collide(state, claim, run); });
}

void settle_claims(State& state, Decisions& decisions) {
  drop_claims(state, [&](const LiveRun& claim) { return is_dispossessed(state, claim); });
  Pending pending{.left = Space{state.occupancy().free_now()}};
  for (const RunId id : std::vector<RunId>{state.claims().begin(), state.claims().end()}) {
    const LiveRun& claim = state[id];
    if (is_void(state, claim)) {
      state.drop_claim(id);
    } else if (is_ready(state, claim, pending)) {
      pending.left.take(claim.placement);
      state.start_claim(id);
      decisions.starts.push_back(claim.record);
    } else {
      pending.claims.push_back(&claim);
      pending.left.take(kept_free(state, claim));
      decisions.wake = std::min(decisions.wake, claim.due + patience);
    }
  }
}

Time due_time(const State& state, const LiveRun& claim) {
  const Account& owner = state.ledger()[claim.owner];
  const auto in_its_way = [&](const LiveRun& run) {
    const auto shares_node = [&](const Slice& slice) { return slice_on(claim.placement, slice.node) != nullptr; };
    const auto shares_limit = [&](AccountIndex account) {
      return state.ledger()[account].limit != no_limit && owner.counts_in(account);
    };
    return std::ranges::count(claim.victims, run.id()) > 0 || std::ranges::any_of(run.placement, shares_node) ||
           std::ranges::any_of(state.ledger()[run.owner].counted_in, shares_limit);
  };
  Time due = state.now();
  for (const RunId id : state.timers().unsettled()) {
    const LiveRun& run = state[id];
    if (run.phase == Phase::stopping && run.record.stop && in_its_way(run)) {
      due = std::max(due, *run.record.stop + run.job->terms.grace);
    }
  }
  return due;
}

}  // namespace allot::engine
