#include "engine/placement/what_if.hpp"

#include <algorithm>
#include <set>

namespace allot::engine {
namespace {

/// What is free now, and is not kept for a claim.
const Rooms& unclaimed(const State& state) {
  if (state.claims().empty()) return state.occupancy().free_now();
  return state.occupancy().unclaimed([&](Rooms& rooms, Nodes changed) {
    std::set<RunSlot> claims;
    for (const NodeIndex node : changed) {
      for (const RunSlot run : state.occupancy().runs_on(node)) {
        if (state[run].phase == Phase::claimed) claims.insert(run);
      }
    }
    for (const RunSlot claim : claims) {
      for (const Slice& kept : kept_free(state, state[claim])) {
        if (std::ranges::binary_search(changed, kept.node)) rooms[kept.node].book(kept, Side::in);
      }
    }
  });
}

}  // namespace

void Absent::add(const LiveRun& run, const Account& owner, Side side) {
  const auto place = std::ranges::lower_bound(runs_, run.id());
  side == Side::in ? runs_.insert(place, run.id()) : runs_.erase(place);
  if (!run.charged()) return;
  for (const AccountIndex account : owner.path) {
    auto found = std::ranges::lower_bound(gone_, account, {}, &Gone::account);
    if (found == gone_.end() || found->account != account) found = gone_.insert(found, {account});
    found->charged += sign(side) * run.gpus;
    found->weight += sign(side) * run.weight;
  }
}

Absent::Gone Absent::gone_from(const Account& account) const {
  const auto found = std::ranges::lower_bound(gone_, account.index, {}, &Gone::account);
  return found != gone_.end() && found->account == account.index ? *found : Gone{};
}

WhatIf::WhatIf(const State& state, const Candidate& job, When when, Earmarks earmarks)
    : state_{&state},
      pool_{job.pool()},
      earmarks_{std::move(earmarks)},
      space_{when == When::now ? unclaimed(state) : state.occupancy().free_soon()},
      loans_{Loans::for_job(state, job, earmarks_)} {
  for (const LiveEarmark* earmark : earmarks_) space_.take(earmark->kept_free);
  for (const AccountIndex index : job.owner->counted_in) {
    const Account& account = state.ledger()[index];
    if (account.limit == no_limit && state.ledger().next_change() > claims_due(state)) continue;
    spare_.emplace_back(index, headroom(state, account, when, earmarks_) - job.gpus);
  }
}

void WhatIf::apply(const LiveRun& run, Side side) {
  const Account& owner = state_->ledger()[run.owner];
  absent_.add(run, owner, side);
  for (const Slice& slice : run.placement)
    side == Side::in ? space_.give_back(gain(run, slice)) : space_.take(gain(run, slice));
  for (auto& [account, spare] : spare_) {
    const auto awaits = [&, account = account](const LiveEarmark* earmark) {
      return state_->ledger()[earmark->owner].counts_in(account) && std::ranges::count(earmark->victims, run.id()) > 0;
    };
    if (owner.counts_in(account) && std::ranges::none_of(earmarks_, awaits)) spare += sign(side) * run.gpus;
  }
}

Slice WhatIf::gain(const LiveRun& run, const Slice& slice) const {
  Slice left{.node = slice.node, .resources = slice.resources, .gpu = slice.gpu};
  for (const LiveEarmark& earmark : state_->earmarks(pool_).on(slice.node)) {
    if (std::ranges::binary_search(earmarks_, &earmark))
      left.resources = earmark.unawaited(run.id(), slice.node, std::move(left.resources));
  }
  return left;
}

const Account* WhatIf::over_limit() const {
  // From the bottom up, since what makes room under a child's limit does so under its parent's too.
  for (std::size_t i = spare_.size(); i-- > 0;) {
    if (spare_[i].second < Gpus{}) return &state_->ledger()[spare_[i].first];
  }
  return nullptr;
}

Gpus headroom(const State& state, const Account& account, When when, const Earmarks& earmarks) {
  const Ledger& ledger = state.ledger();
  Gpus left;
  if (when == When::soon) {
    left = ledger.lowest_limit(account, claims_due(state)) - account.committed;
  } else {
    left = account.limit - account.in_use - kept_for_claims(state, account);
  }
  for (const LiveEarmark* earmark : earmarks)
    left -= kept_under_limit(state, account.index, earmark->owner, earmark->gpus, earmark->victims);
  return left;
}

Slice count_towards(Placement& kept, const Slice& in_use, const Room& room) {
  const auto wanted = std::ranges::lower_bound(kept, in_use.node, {}, &Slice::node);
  if (wanted == kept.end() || wanted->node != in_use.node) return {in_use.node};
  const Resources before = wanted->resources;
  wanted->resources = before.beyond(in_use.resources);
  Slice awaited{.node = in_use.node, .resources = before - wanted->resources, .gpu = in_use.gpu};
  if (!wanted->gpu && !in_use.shares_a_gpu()) return awaited;

  awaited.resources.gpus = in_use.resources.gpus;
  if (!in_use.shares_a_gpu()) return awaited;
  const auto is_its_rest = [&](const Slice& other) { return other.node == in_use.node && other.gpu == in_use.gpu; };
  const bool is_counted = std::any_of(std::next(wanted), kept.end(), is_its_rest);
  const bool gives_the_gpu = !is_counted && (!wanted->gpu || wanted->gpu == in_use.gpu);
  wanted->resources.gpus = gives_the_gpu ? std::max(before.gpus - 1_gpus, Gpus{}) : before.gpus;
  if (is_counted) return awaited;
  kept.insert(std::next(wanted),
              {.node = in_use.node, .resources = {1_gpus - room.used_of(*in_use.gpu)}, .gpu = in_use.gpu});
  return awaited;
}

Placement kept_free(const State& state, const LiveRun& claim) {
  Placement kept = claim.placement;
  for (const RunId id : claim.victims) {
    const LiveRun* victim = state.find(id);
    if (victim == nullptr) continue;
    for (const Slice& in_use : victim->placement)
      count_towards(kept, in_use, state.occupancy().free_now()[in_use.node]);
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

Gpus kept_for_claims(const State& state, const Account& account, std::optional<RunId> older_than) {
  Gpus kept;
  if (state.claims().empty()) return kept;
  for (const Holding& holding : account.holdings) {
    if (holding.phase != Phase::claimed || (older_than && holding.run >= older_than)) continue;
    const LiveRun& claim = state[holding.slot];
    kept += kept_under_limit(state, account.index, claim.owner, claim.gpus, claim.victims);
  }
  return kept;
}

Time claims_due(const State& state) { return state.now() + state.layout().longest_grace(); }

}  // namespace allot::engine
