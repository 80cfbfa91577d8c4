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
Outlook::EarmarkSet Outlook::earmarks_that(const Test& test) const {
  const std::vector<LiveEarmark>& earmarks = state_->earmarks(pool_);
  EarmarkSet set;
  for (std::size_t place = 0; place < std::min(earmarks.size(), set.size()); ++place)
    set[place] = test(earmarks[place], place);
  return set;
}

Outlook::Outlook(const State& state, PoolIndex pool) : state_{&state}, pool_{pool}, levels_(1) {
  const auto is_by_rank = [](const LiveEarmark& one, std::size_t) {
    return one.ground == LiveEarmark::Ground::starvation;
  };
  inside_ = earmarks_that(is_by_rank);
  heeded_ = earmarks_that(std::not_fn(is_by_rank));
}

Outlook Outlook::under(const Account& child, const Need& need) const {
  Outlook below{*state_, pool_};
  below.account_ = &child;
  below.levels_ = levels_;
  below.levels_.back() = {child.parent(), child.index};
  below.levels_.push_back({.parent = child.index});
  below.unused_guarantee_ = std::max(unused_guarantee_, child.guarantee - child.charged);
  below.inside_ = earmarks_that([&](const LiveEarmark& one, std::size_t place) {
    return inside_[place] && state_->ledger()[one.owner].counts_in(child.index);
  });
  below.heeded_ = heeded_ | ahead_of(need, inside_ & ~below.inside_);
  return below;
}

Outlook::EarmarkSet Outlook::ahead_of(const Need& need, const EarmarkSet& among) const {
  if (among.none() || (account_ != nullptr && account_->children.empty())) return {};
  return earmarks_that([&](const LiveEarmark& one, std::size_t place) {
    return among[place] &&
           rank_among_teams(*state_, one.rank, state_->ledger()[one.owner], levels_.size() - 1) <= need.place.rank;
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
  return (heeded_ | inside_).none() && state_->earmarks(pool_).size() <= heeded_.size() ? never : state_->now();
}

bool Outlook::may_serve(const Need& need) const {
  const EarmarkSet heeded = need.has_earmark ? EarmarkSet{} : heeded_ | ahead_of(need, inside_);
  KindMask taken = 0;
  std::ignore = earmarks_that([&](const LiveEarmark& one, std::size_t place) {
    if (heeded[place] && one.ground == LiveEarmark::Ground::starvation) taken |= one.whole_kinds;
    return false;
  });
  return may_serve(need, heeded, (need.kinds & ~taken) != 0);
}

bool Outlook::may_serve(const Need& need, const Candidate& first, bool may_earmark) const {
  return may_serve(need, earmarks_that([&](const LiveEarmark& one, std::size_t) { return heeds(*state_, first, one); }),
                   may_earmark);
}

bool Outlook::may_serve(const Need& need, const EarmarkSet& heeded, bool may_earmark) const {
  state_->count_work(1);
  if (is_privileged(need)) return true;
  const EarmarkSet binding = earmarks_that([&](const LiveEarmark& one, std::size_t place) {
    const bool may_be_gone =
        need.stay <= shortest_run || (one.until == never ? need.is_stoppable : need.stay <= one.until - state_->now());
    return heeded[place] && (one.ground == LiveEarmark::Ground::move || !may_be_gone);
  });
  if (has_free_gpus(need, binding)) return true;
  return need.charged.total < no_limit && has_victims(need, binding, may_earmark ? never : state_->now());
}

std::optional<Resources> Outlook::free_on(NodeIndex node, const Need& need, const EarmarkSet& binding) const {
  state_->count_work(1);
  const Timeline& timeline = state_->timeline();
  if ((state_->layout().kind_of(node).bit & need.kinds) == 0) return std::nullopt;
  if (!timeline.is_empty() && (timeline.is_out(node) || (timeline.reserved(node) != nullptr && !need.has_best_effort)))
    return std::nullopt;
  const Room& room = state_->occupancy().free_soon()[node];
  Resources free{room.gpus(), room.free.cpus, room.free.memory};
  std::ignore = earmarks_that([&](const LiveEarmark& one, std::size_t place) {
    if (!binding[place]) return false;
    for (const Slice& kept : std::ranges::equal_range(one.kept_free, node, {}, &Slice::node))
      free -= {kept.resources.gpus, kept.resources.cpus, kept.resources.memory};
    return false;
  });
  return free;
}

bool Outlook::has_free_gpus(const Need& need, const EarmarkSet& binding) const {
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

bool Outlook::has_victims(const Need& need, const EarmarkSet& binding, Time horizon) const {
  const Lack& lacks = horizon == never ? need.lacks_in_time : need.lacks_now;
  const FreeNodes& free = state_->occupancy().free_soon(pool_);
  if (lacks.on_a_node <= Gpus{} && lacks.in_all <= free.total()) return true;
  const auto may_mix = [&](const Failure& failure) {
    const bool is_under_a_leaf = account_ != nullptr && account_->children.empty();
    return lacks.on_a_node < no_limit &&
           (lacks.on_a_node <= Gpus{} ||
            (failure.mixing & (is_under_a_leaf ? bit_of(account_->index) : need.lacking)) != 0);
  };
  const auto rules_it_out = [&](const Failure& one) {
    return one.binding == binding && one.horizon == horizon && is_no_easier(need, one.need) && !may_mix(one);
  };
  if (std::ranges::any_of(failures_, rules_it_out)) return false;

  levels_.back().bid = need.bid;
  // The jobs of a leaf may be larger than the smallest that it was ranked by.
  for (Rivals& rivals : levels_) {
    if (rivals.own) rivals.bid = state_->shares().bid(state_->ledger()[*rivals.own], need.charged.total);
  }
  const Gpus offered = Borrowers{*state_, pool_, horizon}.on_offer(levels_, std::max(need.charged.total, 1_gpus));
  const bool may_add_to_its_own = offered >= lacks.on_a_node && offered + free.total() >= lacks.in_all;
  const bool may_do_alone =
      offered > Gpus{} && offered + free.most() >= need.charged.part && offered + free.total() >= need.charged.total;
  if (offered == Gpus{}) failures_.push_back({need, binding, horizon});
  if (!may_add_to_its_own && !may_do_alone) return false;
  std::vector<NodeIndex> nodes;
  if (can_clear_nodes(need, binding, horizon, nodes)) return true;
  return may_mix(failures_.emplace_back(Failure{need, binding, horizon, mixing_on(nodes, need)})) && may_add_to_its_own;
}

/// The branches whose own runs, with what others offer on one of the nodes, might add up to a part.
std::uint64_t Outlook::mixing_on(std::span<const NodeIndex> nodes, const Need& need) const {
  const bool is_under_a_leaf = account_ != nullptr && account_->children.empty();
  const std::size_t level = levels_.size() - (is_under_a_leaf ? 2 : 1);
  const auto branch_of = [&](RunSlot run) -> std::optional<AccountIndex> {
    const Account& owner = state_->ledger()[(*state_)[run].owner];
    return account_ == nullptr || owner.counts_in(account_->index) ? std::optional{owner.path[level]} : std::nullopt;
  };
  std::uint64_t mixing = 0;
  for (const NodeIndex node : nodes) {
    const std::vector<RunSlot>& runs = state_->occupancy().runs_on(node);
    const Gpus without_its_own = state_->occupancy().free_soon()[node].gpus() + state_->marks()[node].gpus;
    for (const RunSlot run : runs) {
      const std::optional<AccountIndex> branch = branch_of(run);
      if (!branch || (mixing & bit_of(*branch)) != 0 || !state_->ranking(pool_).has_runs_to_preempt(*branch)) continue;
      Gpus total = without_its_own;
      for (const RunSlot other : runs) total += branch_of(other) == branch ? (*state_)[other].gpus : Gpus{};
      if (total >= need.charged.part) mixing |= bit_of(*branch);
    }
  }
  return mixing;
}

/// Adds up, node by node, what is free and what the runs of other branches could give.
bool Outlook::can_clear_nodes(const Need& need, const EarmarkSet& binding, Time horizon,
                              std::vector<NodeIndex>& nodes) const {
  NodeMarks& marks = state_->fresh_marks();
  Gpus missing = need.charged.total - state_->occupancy().free_soon(pool_).total();
  bool has_a_part = false;
  const auto add = [&](const LiveRun& run, AccountIndex branch, Gpus most) {
    if (horizon < never && !can_stop_now(run, horizon)) return false;
    for (const Slice& slice : run.placement) {
      const std::optional<Resources> free = free_on(slice.node, need, binding);
      if (!free) continue;
      NodeMarks::Mark& mark = marks[slice.node];
      if (mark.gpus == Gpus{}) nodes.push_back(slice.node);
      if (std::exchange(mark.last_team, branch) != branch) mark.of_last_team = {};
      Gpus gpus = slice.resources.gpus;
      std::ignore = earmarks_that([&](const LiveEarmark& one, std::size_t place) {
        if (binding[place]) gpus = one.unawaited(run.id(), slice.node, {gpus}).gpus;
        return false;
      });
      gpus = std::min(gpus, most - mark.of_last_team);
      mark.of_last_team += gpus;
      mark.gpus += gpus;
      if (free->gpus + mark.gpus < need.charged.part) continue;
      missing -= std::exchange(mark.is_seen, true) ? gpus : mark.gpus;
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
