#include "engine/placement/what_if.hpp"

#include <algorithm>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

Gpus headroom(const State& state, const Account& account, When when, const Earmarks& earmarks) {
  const Ledger& ledger = state.ledger();
  Gpus allocation;
  if (when == When::soon) {
    allocation = ledger.lowest_limit(account, claims_due(state)) - account.committed;
  } else {
    allocation = account.limit - account.in_use;
    for (const RunId id : state.claims()) {
      const LiveRun& claim = state[id];
      allocation -= kept_under_limit(state, account.index, claim.owner, claim.gpus, claim.victims);
    }
  }
  for (const LiveEarmark* earmark : earmarks)
    allocation -= kept_under_limit(state, account.index, earmark->owner, earmark->gpus, earmark->victims);
  return allocation;
}

FreeGpuCounts free_counts_beside(const State& state, PoolIndex pool, const Earmarks& earmarks,
                                 std::span<const Victim> gone) {
  std::vector<std::pair<NodeIndex, Gpus>> changes;
  for (const LiveEarmark* earmark : earmarks) {
    for (const Slice& kept : earmark->kept_free) changes.emplace_back(kept.node, Gpus{} - kept.resources.gpus);
  }
  for (const Victim& victim : gone) {
    for (const Slice& slice : victim.run->placement) changes.emplace_back(slice.node, slice.resources.gpus);
  }
  std::ranges::sort(changes);
  FreeGpuCounts free_counts = state.occupancy().free_counts(pool);
  for (auto change = changes.begin(); change != changes.end();) {
    const NodeIndex node = change->first;
    const Gpus before = state.occupancy().free_soon()[node].gpus;
    Gpus after = before;
    for (; change != changes.end() && change->first == node; ++change) after += change->second;
    if (state.layout()[node].pool == pool) free_counts.change(state.layout()[node].capacity.gpus, before, after);
  }
  return free_counts;
}

void Absent::add(const LiveRun& run, const Account& owner, Side side) {
  if (side == Side::in) {
    runs_.push_back(run.id());
  } else {
    std::erase(runs_, run.id());
  }
  if (!run.charged()) return;
  for (const AccountIndex account : owner.path) {
    auto found = std::ranges::find(charged_, account, &std::pair<AccountIndex, Gpus>::first);
    if (found == charged_.end()) found = charged_.insert(found, {account, {}});
    found->second += side * run.gpus;
  }
}

bool Absent::contains(RunId run) const { return std::ranges::find(runs_, run) != runs_.end(); }

Gpus Absent::charged(const Account& account) const {
  const auto found = std::ranges::find(charged_, account.index, &std::pair<AccountIndex, Gpus>::first);
  return account.charged - (found == charged_.end() ? Gpus{} : found->second);
}

WhatIf::WhatIf(const State& state, const Candidate& job, When when, Earmarks earmarks)
    : state_{state},
      earmarks_{std::move(earmarks)},
      space_{when == When::now ? state.occupancy().free_now() : state.occupancy().free_soon()},
      loans_{Loans::for_job(state, job, earmarks_)} {
  const auto keep = [this](const Placement& placement) {
    for (const Slice& slice : placement) space_[slice.node] -= slice.resources;
  };
  if (when == When::now) {
    for (const RunId claim : state.claims()) keep(kept_free(state, state[claim]));
  }
  for (const LiveEarmark* earmark : earmarks_) keep(earmark->kept_free);
  for (const AccountIndex index : job.owner->counted_in) {
    const Account& account = state.ledger()[index];
    if (account.limit == no_limit && state.ledger().next_change() == never) continue;
    spare_.emplace_back(index, headroom(state, account, when, earmarks_) - job.gpus);
  }
}

void WhatIf::apply(const LiveRun& run, Side side) {
  const Account& owner = state_.ledger()[run.owner];
  absent_.add(run, owner, side);
  for (const Slice& slice : run.placement) space_[slice.node] += side * gain(run, slice);
  for (auto& [account, spare] : spare_) {
    const auto awaits = [&, account = account](const LiveEarmark* earmark) {
      return state_.ledger()[earmark->owner].counts_in(account) && std::ranges::count(earmark->victims, run.id()) > 0;
    };
    if (owner.counts_in(account) && std::ranges::none_of(earmarks_, awaits)) spare += side * run.gpus;
  }
}

Resources WhatIf::gain(const LiveRun& run, const Slice& slice) const {
  Resources left = slice.resources;
  for (const LiveEarmark* earmark : earmarks_) {
    for (const LiveEarmark::Awaited& awaited : earmark->awaited) {
      if (awaited.run == run.id() && awaited.slice.node == slice.node) left = left.beyond(awaited.slice.resources);
    }
  }
  return left;
}

const Account* WhatIf::over_limit() const {
  // From the bottom up, since what makes room under a child's limit does so under its parent's too.
  for (std::size_t i = spare_.size(); i-- > 0;) {
    if (spare_[i].second < Gpus{}) return &state_.ledger()[spare_[i].first];
  }
  return nullptr;
}

bool WhatIf::has_room_for(const Placement& placement) const {
  const auto fits_there = [this](const Slice& slice) { return slice.resources.fits_in(space_[slice.node]); };
  return is_allowed() && std::ranges::all_of(placement, fits_there);
}

Placement kept_free(const State& state, const LiveRun& claim) {
  Placement kept = claim.placement;
  for (const RunId id : claim.victims) {
    const LiveRun* victim = state.find(id);
    if (victim == nullptr) continue;
    for (const Slice& in_use : victim->placement) {
      const auto slice = std::ranges::find(kept, in_use.node, &Slice::node);
      if (slice != kept.end()) slice->resources = slice->resources.beyond(in_use.resources);
    }
  }
  return kept;
}

Gpus kept_under_limit(const State& state, AccountIndex account, AccountIndex owner, Gpus gpus,
                      std::span<const RunId> victims) {
  if (!state.ledger()[owner].counts_in(account)) return {};
  for (const RunId id : victims) {
    const LiveRun* victim = state.find(id);
    if (victim != nullptr && state.ledger()[victim->owner].counts_in(account)) gpus -= victim->gpus;
  }
  return std::max(gpus, Gpus{});
}

Time claims_due(const State& state) { return state.now() + state.layout().longest_grace(); }

}  // namespace allot::engine
