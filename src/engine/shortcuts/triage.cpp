#include "engine/shortcuts/triage.hpp"

#include <algorithm>

#include "engine/preemption/rules.hpp"

namespace allot::engine {
namespace {

bool is_wholly_awaited(const Holding& holding, const Earmarks& earmarks) {
  return std::ranges::any_of(earmarks, [&](const LiveEarmark* earmark) {
    Gpus awaited;
    for (const auto& [run, slice] : earmark->awaited) {
      if (run == holding.run) awaited += slice.resources.gpus;
    }
    return awaited >= holding.gpus;
  });
}

bool borrows_for_a_ripe_run(const State& state, const Account& account) {
  return std::ranges::any_of(account.holdings, [&](const Holding& holding) {
    return holding.phase == Phase::running && holding.minimum_ends <= state.now() &&
           is_borrowing(state, state[holding.run], account.path.size() - 1, {});
  });
}

}  // namespace

bool Triage::is_hopeless(const Account& leaf) {
  if (state_.plan(pool_) != nullptr || state_.budgets().spent(leaf.team) != nullptr) return false;
  const Digest& digest = digest_of(state_, leaf);
  if (digest.smallest == no_limit) return true;
  if (state_.is_earmark_vacant(pool_)) return false;

  Earmarks earmarks;
  for (const LiveEarmark& earmark : state_.earmarks(pool_)) earmarks.push_back(&earmark);
  const auto is_gone_in_time = [&](const LiveEarmark* earmark) {
    return earmark->until == never ? digest.has_stoppable : digest.shortest_stay <= earmark->until - state_.now();
  };
  if (std::ranges::any_of(earmarks, is_gone_in_time)) earmarks.clear();
  auto& [free, offers] = earmarks.empty() ? despite_earmarks_ : beside_earmarks_;

  if (!free) free = free_counts_beside(state_, pool_, earmarks, {}).total();
  if (*free >= digest.lacks) return false;

  const Ledger& ledger = state_.ledger();
  if (!offers) collect_among(ledger.siblings(ledger[leaf.path.front()]), earmarks, offers.emplace(Offers{}));
  const auto may_take = [&, &by_siblings = offers->by_siblings](AccountIndex index) {
    const auto offered = by_siblings.find(ledger.siblings(ledger[index]).front());
    if (offered == by_siblings.end()) return false;
    const Shares::Position own = state_.shares().after_gain(ledger[index], digest.smallest);
    return std::ranges::any_of(offered->second, [&](const Shares::Position& other) { return own.is_behind(other); });
  };
  return !offers->has_best_effort && std::ranges::none_of(leaf.path, may_take);
}

Gpus Triage::collect_among(const std::vector<AccountIndex>& siblings, const Earmarks& earmarks, Offers& offers) const {
  Gpus smallest = no_limit;
  for (const AccountIndex sibling : siblings) {
    const Account& account = state_.ledger()[sibling];
    const Gpus gpus = collect_from(account, earmarks, offers);
    if (gpus == no_limit) continue;
    if (account.charged - gpus < account.guarantee && !borrows_for_a_ripe_run(state_, account)) continue;
    smallest = std::min(smallest, gpus);
    offers.by_siblings[siblings.front()].push_back(state_.shares().after_loss(account, gpus));
  }
  return smallest;
}

Gpus Triage::collect_from(const Account& account, const Earmarks& earmarks, Offers& offers) const {
  if (!account.children.empty()) return collect_among(account.children, earmarks, offers);
  Gpus smallest = no_limit;
  for (const Holding& holding : digest_of(state_, account).on_loan) {
    if (holding.minimum_ends > state_.now()) break;
    if (is_wholly_awaited(holding, earmarks)) continue;
    if (holding.charged) smallest = std::min(smallest, holding.gpus);
    offers.has_best_effort |= !holding.charged;
  }
  return smallest;
}

}  // namespace allot::engine
