#include "engine/cycle/claims.hpp"

#include <algorithm>
#include <set>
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

/// The claims and the runs on its nodes.
std::set<RunSlot> neighbours_of(const State& state, const LiveRun& claim) {
  std::set<RunSlot> neighbours;
  for (const Slice& slice : claim.placement) {
    const std::vector<RunSlot>& there = state.occupancy().runs_on(slice.node);
    neighbours.insert(there.begin(), there.end());
  }
  return neighbours;
}

/// Beside what the older claims keep free.
bool is_ready(const State& state, const LiveRun& claim) {
  Space left{state.occupancy().free_now()};
  if (!left.has_room_for(claim.placement)) return false;
  for (const RunSlot slot : neighbours_of(state, claim)) {
    const LiveRun& other = state[slot];
    if (other.phase == Phase::claimed && other.id() < claim.id()) left.take(kept_free(state, other));
  }
  const auto is_under_limit = [&](AccountIndex index) {
    const Account& account = state.ledger()[index];
    return account.limit == no_limit ||
           account.in_use + claim.gpus + kept_for_claims(state, account, claim.id()) <= account.limit;
  };
  return left.has_room_for(claim.placement) &&
         std::ranges::all_of(state.ledger()[claim.owner].counted_in, is_under_limit);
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
void drop_claims(State& state, const std::set<RunId>& claims, Predicate must_go) {
  for (const RunId id : std::vector<RunId>{claims.rbegin(), claims.rend()}) {
    if (must_go(state[id])) state.drop_claim(id);
  }
}

}  // namespace

void drop_claims_beside(State& state, const LiveRun& run) {
  drop_claims(state, state.claims(),
              [&](const LiveRun& claim) { return std::ranges::count(claim.victims, run.id()) > 0; });
  drop_claims(state, state.claims(), [&](const LiveRun& claim) { return collide(state, claim, run); });
}

void settle_claims(State& state, Decisions& decisions) {
  if (state.mode() == Mode::plain) state.stir_all_claims();
  drop_claims(state, state.stirred_claims(), [&](const LiveRun& claim) { return is_dispossessed(state, claim); });
  for (auto id = state.take_stirred_claim(RunId{}); id; id = state.take_stirred_claim(*id)) {
    const LiveRun& claim = state[*id];
    state.count_work(1);
    if (is_void(state, claim)) {
      state.drop_claim(*id);
    } else if (is_ready(state, claim)) {
      state.start_claim(*id);
      decisions.starts.push_back(claim.record);
    }
  }
}

Time due_time(const State& state, const LiveRun& claim) {
  Time due = state.now();
  const auto wait_for = [&](const LiveRun& run) {
    if (run.phase == Phase::stopping) due = std::max(due, run.grace_ends());
  };
  for (const RunId victim : claim.victims) wait_for(state[victim]);
  for (const RunSlot neighbour : neighbours_of(state, claim)) wait_for(state[neighbour]);
  for (const AccountIndex index : state.ledger()[claim.owner].counted_in) {
    if (state.ledger()[index].limit == no_limit) continue;
    for (const Holding& holding : state.ledger()[index].holdings) wait_for(state[holding.slot]);
  }
  return due;
}

}  // namespace allot::engine
