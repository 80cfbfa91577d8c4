#include "engine/cycle/outlook.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "engine/queue/earmark_rights.hpp"

namespace allot::engine {
namespace {

constexpr std::uint64_t anybody = ~std::uint64_t{0};

/// For the same earmarks and horizon.
bool is_no_easier(const Need& need, const Need& other) {
  return need.charged.part >= other.charged.part && need.charged.total >= other.charged.total &&
         other.bid.is_as_low_as(need.bid) && (need.kinds & ~other.kinds) == 0;
}

/// Whose run is counted.
struct Giver {
  AccountIndex branch;
  Gpus most;  ///< That the branch could lose.
  const Account* leaf;
};

/// Counts as much of `gpus`, from a slice of that size, as its team could still give on the node. Returns that.
Gpus count_in(NodeMarks::Mark& mark, const Giver& giver, Gpus size, Gpus gpus) {
  const Account& leaf = *giver.leaf;
  if (std::exchange(mark.last_team, giver.branch) != giver.branch) mark.of_last_team = {};
  gpus = std::min(gpus, giver.most - mark.of_last_team);
  // Each victim but the last leaves its team above its guarantee.
  if (std::exchange(mark.last_leaf, leaf.index) != leaf.index) mark.of_last_leaf = mark.largest_of_last_leaf = {};
  mark.largest_of_last_leaf = std::max(mark.largest_of_last_leaf, size);
  if (giver.most < no_limit)
    gpus = std::min(gpus, leaf.weight - leaf.guarantee + mark.largest_of_last_leaf - mark.of_last_leaf);
  mark.of_last_leaf += gpus;
  mark.of_last_team += gpus;
  mark.gpus += gpus;
  return gpus;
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

Outlook Outlook::under(const Account& child, const Need& need) const {
  Outlook below{*state_, pool_};
  below.above_ = this;
  below.account_ = &child;
  below.levels_ = levels_;
  below.levels_.back() = {child.parent(), child.index};
  below.levels_.push_back({.parent = child.index});
  below.unused_guarantee_ = std::max(unused_guarantee_, child.guarantee - child.charged);
  below.inside_ = inside_ & earmarks_that([&](const LiveEarmark& one) {
    return state_->ledger()[one.owner].counts_in(child.index);
  });
  const RankAmongTeams rank = std::max(need.place.rank, by_share(need.place.rank.fair_share_usage));
  below.heeded_ = heeded_ | ahead_of(rank, inside_ & ~below.inside_);
  below.rests_ = need.rests;
  return below;
}

EarmarkMask Outlook::ahead_of(const RankAmongTeams& rank, EarmarkMask of) const {
  if (of == 0 || is_under_a_leaf()) return 0;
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
  // The place of a team that rests says nothing of its siblings' usage.
  const RankAmongTeams& listed = need.place.rank;
  const RankAmongTeams rank =
      listed.beyond_guarantee ? listed : by_share(std::min(need.bid.used, listed.fair_share_usage));
  const EarmarkMask heeded = need.has_earmark ? 0 : heeded_ | ahead_of(rank, inside_);
  KindMask taken = 0;
  for (const LiveEarmark& one : state_->earmarks(pool_).against_starvation())
    taken |= (heeded & one.bit) != 0 ? one.whole_kinds : 0;
  return may_serve(need, heeded, !need.has_earmark, (need.kinds & ~taken) != 0);
}

bool Outlook::may_serve(const Need& need, const Candidate& first, bool may_earmark) const {
  const EarmarkMask heeded = earmarks_that([&](const LiveEarmark& one) { return heeds(*state_, first, one); });
  return may_serve(need, heeded, !first.entry->has_earmark || first.had_earmark, may_earmark);
}

bool Outlook::may_serve(const Need& need, EarmarkMask heeded, bool heeds_firm_ones, bool may_earmark) const {
  state_->count_work(1);
  if (is_privileged(need)) return true;
  const Time now = state_->now();
  Binding binding{heeded & earmarks_that([&](const LiveEarmark& one) {
                    return need.stay > shortest_run && (one.until == never ? !need.is_stoppable : need.stay > one.until - now);
                  })};
  if (heeds_firm_ones && state_->earmarks(pool_).has_firm_ones()) {
    // No guarantee's is due later than that, and jobs that stay longer can then share their failures.
    const std::vector<Duration>& ages = state_->layout().reclaim_ages();
    const Duration latest = ages.empty() ? Duration{} : std::ranges::max(ages);
    binding.gone = need.stay <= shortest_run ? Time::min() + Duration{1} : now + std::min(need.stay, latest + Duration{1});
  }
  if (has_free_gpus(need, binding)) return true;
  return need.charged.total < no_limit && has_victims(need, binding, may_earmark ? never : state_->now());
}

std::optional<Resources> Outlook::free_on(NodeIndex node, const Need& need, const Binding& binding) const {
  state_->count_work(1);
  const Timeline& timeline = state_->timeline();
  if ((state_->layout().kind_of(node).bit & need.kinds) == 0) return std::nullopt;
  if (!timeline.is_empty() && (timeline.is_out(node) || (timeline.reserved(node) != nullptr && !need.has_best_effort)))
    return std::nullopt;
  const Room& room = state_->occupancy().free_soon()[node];
  Resources free{room.gpus(), room.free.cpus, room.free.memory};
  for (const LiveEarmark& one : state_->earmarks(pool_).on(node)) {
    if (!binding.has(one)) continue;
    for (const Slice& kept : std::ranges::equal_range(one.kept_free, node, {}, &Slice::node))
      free -= {kept.resources.gpus, kept.resources.cpus, kept.resources.memory};
  }
  return free;
}

bool Outlook::has_free_gpus(const Need& need, const Binding& binding) const {
  const FreeNodes& free = state_->occupancy().free_soon(pool_);
  if (free.total() < need.any.total || free.most() < need.any.part) return false;
  const Resources part{need.any.part, need.cpus, need.memory};
  Gpus missing = need.any.total;
  return free.any_bucket_for(part.gpus, [&](const FreeNodes::Bucket& bucket) {
    return bucket.any_of(state_->layout()[pool_], [&](NodeIndex node) {
      const std::optional<Resources> there = free_on(node, need, binding);
      return there && part.fits_in(*there) && (missing -= there->gpus) <= Gpus{};
    });
  });
}

bool Outlook::has_victims(Need need, const Binding& binding, Time horizon) const {
  const Lack lacks = horizon == never ? need.lacks_in_time : need.lacks_now;
  const FreeNodes& free = state_->occupancy().free_soon(pool_);
  if (lacks.on_a_node <= Gpus{} && lacks.in_all <= free.total()) return true;
  if (is_under_a_leaf()) {
    need.bid = state_->shares().bid(*account_, need.charged.total);
    need.lacking = bit_of(account_->index);
  }
  const auto may_mix = [&](const Failure& failure) {
    return lacks.on_a_node < no_limit && (lacks.on_a_node <= Gpus{} || (failure.mixing & need.lacking) != 0);
  };
  const auto rules_it_out = [&](const Failure& one) {
    return one.binding.against_starvation == binding.against_starvation && one.binding.gone <= binding.gone && one.horizon == horizon && is_no_easier(need, one.need) && !may_mix(one);
  };
  // A leaf's jobs have no more to hope for than it had among its siblings.
  if (std::ranges::any_of(failures_, rules_it_out) ||
      (is_under_a_leaf() && std::ranges::any_of(above_->failures_, rules_it_out)))
    return false;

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
  std::vector<NodeIndex> nodes;
  if (can_clear_nodes(need, binding, horizon, nodes)) return true;
  const std::uint64_t mixing = lacks.on_a_node < no_limit ? mixing_on(nodes, need) : anybody;
  return may_mix(failures_.emplace_back(Failure{need, binding, horizon, mixing})) && may_add_to_its_own;
}

/// The branches whose own runs, with what others offer on one of the nodes, might add up to a part.
std::uint64_t Outlook::mixing_on(std::span<const NodeIndex> nodes, const Need& need) const {
  const std::size_t level = levels_.size() - (is_under_a_leaf() ? 2 : 1);
  const Ranking& ranking = state_->ranking(pool_);
  std::uint64_t mixing = 0;
  std::vector<std::pair<AccountIndex, Gpus>> totals;
  for (const NodeIndex node : nodes) {
    const Gpus missing = need.charged.part - state_->occupancy().free_soon()[node].gpus() - state_->marks()[node].gpus;
    totals.clear();
    for (const Occupancy::Tenant& tenant : state_->occupancy().tenants_of(node)) {
      const std::vector<AccountIndex>& path = state_->ledger()[tenant.owner].path;
      if (path.size() <= level || !ranking.has_runs_to_preempt(path[level])) continue;
      auto total = std::ranges::find(totals, path[level], &std::pair<AccountIndex, Gpus>::first);
      if (total == totals.end()) total = totals.emplace(total, path[level], Gpus{});
      total->second += tenant.gpus;
      if (total->second >= missing) mixing |= bit_of(path[level]);
    }
  }
  return mixing;
}

/// Adds up, node by node, what is free and what the runs of other branches could give.
bool Outlook::can_clear_nodes(const Need& need, const Binding& binding, Time horizon,
                              std::vector<NodeIndex>& nodes) const {
  NodeMarks& marks = state_->fresh_marks();
  Gpus missing = need.charged.total - state_->occupancy().free_soon(pool_).total();
  bool has_a_part = false;
  const auto unawaited = [&](const LiveRun& run, const Slice& slice) {
    Resources left{slice.resources.gpus};
    for (const LiveEarmark& one : state_->earmarks(pool_).on(slice.node)) {
      if (binding.has(one)) left = one.unawaited(run.id(), slice.node, std::move(left));
    }
    return left.gpus;
  };
  const auto mark_of = [&](NodeIndex node) -> NodeMarks::Mark& {
    NodeMarks::Mark& mark = marks[node];
    if (std::exchange(mark.is_seen, true)) return mark;
    const std::optional<Resources> free = free_on(node, need, binding);
    mark.lacks = free ? need.charged.part - free->gpus : no_limit;
    mark.is_awaited = !state_->earmarks(pool_).on(node).empty();
    if (free) nodes.push_back(node);
    return mark;
  };
  const auto add = [&](const LiveRun& run, AccountIndex branch, Gpus most) {
    if (horizon < never && !can_stop_now(run, horizon)) return false;
    const Account& leaf = state_->ledger()[state_->ledger()[run.owner].path.back()];
    for (const Slice& slice : run.placement) {
      NodeMarks::Mark& mark = mark_of(slice.node);
      const Gpus size = slice.resources.gpus;
      const Gpus gpus =
          count_in(mark, {branch, most, &leaf}, size, mark.is_awaited ? unawaited(run, slice) : size);
      if (mark.gpus < mark.lacks) continue;
      missing -= mark.gpus - gpus >= mark.lacks ? gpus : mark.gpus;
      has_a_part = true;
    }
    return has_a_part && missing <= Gpus{};
  };
  const auto adds = [&](const auto& item) {
    std::ranges::for_each((*state_)[item.second].placement,
                          [&](const Slice& slice) { marks[slice.node].of_last_team = {}; });
    return add((*state_)[item.second], {}, no_limit);
  };
  const PoolRuns& runs = state_->runs(pool_);
  const Borrowers borrowers{*state_, pool_, horizon};
  const auto can_take_from = [&](const Rivals& rivals) {
    return borrowers.any_run(
        rivals, [&](const LiveRun& run, const Account& branch, Gpus most) { return add(run, branch.index, most); });
  };
  return std::ranges::any_of(levels_, can_take_from) || std::ranges::any_of(runs.best_effort, adds) ||
         (horizon == never && std::ranges::any_of(runs.by_time_limit, adds));
}

}  // namespace allot::engine
