#include "engine/cycle/outlook.hpp"

#include <algorithm>

#include "engine/queue/earmark_rights.hpp"

namespace allot::engine {
namespace {

/// For the same earmarks and horizon.
bool is_no_easier(const Need& need, const Need& other) {
  return need.charged.part >= other.charged.part && need.charged.total >= other.charged.total &&
         other.bid.is_as_low_as(need.bid) && (need.kinds & ~other.kinds) == 0;
}

}  // namespace

template <typename Test>
EarmarkMask Outlook::earmarks_that(const Test& test) const {
  EarmarkMask mask = 0;
  for (const LiveEarmark& one : state_->earmarks(pool_).against_starvation()) mask |= test(one) ? one.bit : 0;
  return mask;
}

Outlook::Outlook(const State& state, PoolIndex pool)
    : state_{&state}, pool_{pool}, levels_(1), inside_{earmarks_that([](const LiveEarmark&) { return true; })} {}

Outlook::Outlook(const Outlook& above, const Account& child)
    : state_{above.state_}, pool_{above.pool_}, above_{&above}, account_{&child}, levels_{above.levels_} {}

Outlook Outlook::under(const Account& child, const Need& need) const {
  Outlook below{*this, child};
  below.levels_.back() = {child.parent(), child.index};
  below.levels_.push_back({.parent = child.index});
  below.unused_guarantee_ = std::max(unused_guarantee_, child.guarantee - child.charged);
  below.inside_ = earmarks_that([&](const LiveEarmark& one) {
    return (inside_ & one.bit) != 0 && state_->ledger()[one.owner].counts_in(child.index);
  });
  const RankAmongTeams rank = std::max(need.place.rank, by_share(need.place.rank.fair_share_usage));
  below.heeded_ = heeded_ | ahead_of(rank, inside_ & ~below.inside_);
  below.rests_ = need.rests;
  return below;
}

EarmarkMask Outlook::ahead_of(const RankAmongTeams& rank, EarmarkMask of) const {
  if (of == 0) return 0;
  return earmarks_that([&](const LiveEarmark& one) {
    return (of & one.bit) != 0 &&
           rank_of_holder(*state_, one.rank, state_->ledger()[one.owner], levels_.size() - 1) <= rank;
  });
}

std::optional<Time> Outlook::horizon_of_failure() const {
  const auto is_its_own = [&](RunSlot run) {
    return state_->ledger()[(*state_)[run].owner].counts_in(account_->index);
  };
  const auto has_its_runs = [&](NodeIndex node) {
    return std::ranges::any_of(state_->occupancy().runs_on(node), is_its_own);
  };
  for (const LiveEarmark& earmark : state_->earmarks(pool_)) {
    if (std::ranges::any_of(earmark.nodes, has_its_runs)) return std::nullopt;
  }
  return (heeded_ | inside_) == 0 && !state_->earmarks(pool_).has_firm_ones() ? never : state_->now();
}

bool Outlook::may_serve(const Need& need) const {
  if (need.some_rest && has_unowed_gpus(need)) return true;
  if (need.is_all_earmarked) return false;
  // The place of a team that rests says nothing of its siblings' usage.
  const RankAmongTeams& listed = need.place.rank;
  const RankAmongTeams rank =
      listed.beyond_guarantee ? listed : by_share(std::min(need.bid.used, listed.fair_share_usage));
  // A job does not heed its own earmark.
  const auto may_be_theirs = [&](const LiveEarmark& one) {
    return (need.earmarking & bit_of(state_->ledger()[one.owner].path[levels_.size() - 1])) != 0;
  };
  const EarmarkMask others =
      earmarks_that([&](const LiveEarmark& one) { return (inside_ & one.bit) != 0 && !may_be_theirs(one); });
  const EarmarkMask heeded = heeded_ | ahead_of(rank, others);
  return may_serve(need, heeded, !need.has_a_firm_earmark, leave_nodes_to_earmark(heeded, need));
}

bool Outlook::may_serve(const Need& need, const JobClass::Key& key, const JobClass& job_class) const {
  if (rests_ && is_covered(need) && has_unowed_gpus(need)) return true;
  EarmarkMask heeded = heeded_;
  if (inside_ != 0) {
    const RankInTeam first = rank_in_team(*state_, key, job_class);
    const auto is_ahead = [&](const LiveEarmark& one) { return one.rank.in_team < first && one.job != first.age.job; };
    heeded |= inside_ & earmarks_that(is_ahead);
  }
  return may_serve(need, heeded, !need.has_a_firm_earmark, leave_nodes_to_earmark(heeded, need));
}

bool Outlook::has_unowed_gpus(const Need& need) const {
  const EarmarkMask owed = earmarks_that([](const LiveEarmark& one) { return one.is_owed(); });
  // Only by a plan can such a job claim what stopping runs still hold.
  const When when = state_->plan(pool_) == nullptr ? When::now : When::soon;
  return NodeOffers{*state_, pool_, need, {owed, never}}.has_free_gpus(when);
}

bool Outlook::leave_nodes_to_earmark(EarmarkMask heeded, const Need& need) const {
  KindMask taken = 0;
  for (const LiveEarmark& one : state_->earmarks(pool_).against_starvation())
    taken |= (heeded & one.bit) != 0 ? one.whole_kinds : 0;
  return (need.kinds & ~taken) != 0;
}

bool Outlook::may_serve(const Need& need, const Candidate& first, bool may_earmark) const {
  const EarmarkMask heeded = earmarks_that([&](const LiveEarmark& one) { return heeds(*state_, first, one); });
  return may_serve(need, heeded, !first.entry->has_earmark || first.had_earmark, may_earmark);
}

bool Outlook::may_serve(const Need& need, EarmarkMask heeded, bool heeds_firm_ones, bool may_earmark) const {
  state_->count_work(1);
  if (is_privileged(need)) return true;
  const Time now = state_->now();
  BindingEarmarks binding{heeded & earmarks_that([&](const LiveEarmark& one) {
                            return need.stay > shortest_run &&
                                   (one.until == never ? !need.is_stoppable : need.stay > one.until - now);
                          })};
  if (heeds_firm_ones && state_->earmarks(pool_).has_firm_ones()) {
    // No guarantee's is due later than that, and jobs that stay longer can then share their failures.
    const Duration latest = state_->layout().longest_reclaim_age();
    binding.gone =
        need.stay <= shortest_run ? Time::min() + Duration{1} : now + std::min(need.stay, latest + Duration{1});
  }
  if (NodeOffers{*state_, pool_, need, binding}.has_free_gpus(When::soon)) return true;
  return need.charged.total < no_limit && has_victims(need, binding, may_earmark ? never : state_->now());
}

bool Outlook::has_victims(Need need, const BindingEarmarks& binding, Time horizon) const {
  const Lack lacks = horizon == never ? need.lacks_in_time : need.lacks_now;
  const FreeNodes& free = state_->occupancy().free_soon(pool_);
  if (lacks.on_a_node <= Gpus{} && lacks.in_all <= free.total()) return true;
  if (is_under_a_leaf()) {
    need.bid = state_->shares().bid(*account_, need.charged.total);
    need.lacking = bit_of(account_->index);
  }
  const auto may_mix = [&](const Count& failure) {
    return lacks.on_a_node < no_limit && (lacks.on_a_node <= Gpus{} || (failure.mixing & need.lacking) != 0);
  };
  const auto rules_it_out = [&](const Count& one) {
    return one.binding.against_starvation == binding.against_starvation && one.binding.gone <= binding.gone &&
           one.horizon == horizon && is_no_easier(need, one.need) && !may_mix(one);
  };
  // A leaf's jobs have no more to hope for than it had among its siblings.
  if (std::ranges::any_of(failures_, rules_it_out) ||
      (is_under_a_leaf() && std::ranges::any_of(above_->failures_, rules_it_out)))
    return false;

  // Down a tree of siblings, the least that they need often stays the same.
  if (success_ && success_->binding == binding && success_->horizon == horizon && is_no_easier(success_->need, need))
    return true;

  for (Rivals& rivals : levels_)
    rivals.bid = rivals.own ? state_->shares().bid(state_->ledger()[*rivals.own], need.charged.total) : need.bid;
  const Gpus offered = Borrowers{*state_, pool_, horizon}.on_offer(levels_, std::max(need.charged.total, 1_gpus));
  const bool may_add_to_its_own = offered >= lacks.on_a_node && offered + free.total() >= lacks.in_all;
  const bool may_do_alone =
      offered > Gpus{} && offered + free.most() >= need.charged.part && offered + free.total() >= need.charged.total;
  if (!may_add_to_its_own && !may_do_alone) {
    failures_.push_back({need, binding, horizon, offered == Gpus{} ? 0 : anybody});
    return false;
  }
  const std::size_t level = levels_.size() - (is_under_a_leaf() ? 2 : 1);
  const std::optional<std::uint64_t> mixing =
      NodeOffers{*state_, pool_, need, binding}.falls_short(levels_, level, horizon);
  if (!mixing) {
    success_ = {need, binding, horizon};
    return true;
  }
  return may_mix(failures_.emplace_back(Count{need, binding, horizon, *mixing})) && may_add_to_its_own;
}

}  // namespace allot::engine
