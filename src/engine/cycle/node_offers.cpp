#include "engine/cycle/node_offers.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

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

std::optional<Resources> NodeOffers::free_on(NodeIndex node) const {
  state_.count_work(1);
  const Timeline& timeline = state_.timeline();
  if ((state_.layout().kind_of(node).bit & need_.kinds) == 0) return std::nullopt;
  if (!timeline.is_empty() && (timeline.is_out(node) || (timeline.reserved(node) != nullptr && !need_.has_best_effort)))
    return std::nullopt;
  const Room& room = state_.occupancy().free_soon()[node];
  Resources free{room.gpus(), room.free.cpus, room.free.memory};
  for (const LiveEarmark& one : state_.earmarks(pool_).on(node)) {
    if (!binding_.has(one)) continue;
    for (const Slice& kept : std::ranges::equal_range(one.kept_free, node, {}, &Slice::node))
      free -= {kept.resources.gpus, kept.resources.cpus, kept.resources.memory};
  }
  return free;
}

bool NodeOffers::has_free_gpus(When when) const {
  const FreeNodes& free = state_.occupancy().free_soon(pool_);
  if (free.total() < need_.any.total || free.most() < need_.any.part) return false;
  const Resources part{need_.any.part, need_.cpus, need_.memory};
  Gpus missing = need_.any.total;
  return free.any_bucket_for(part.gpus, [&](const FreeNodes::Bucket& bucket) {
    return bucket.any_of(state_.layout()[pool_], [&](NodeIndex node) {
      if (when == When::now && state_.occupancy().free_now()[node].gpus() < part.gpus) return false;
      const std::optional<Resources> there = free_on(node);
      return there && part.fits_in(*there) && (missing -= there->gpus) <= Gpus{};
    });
  });
}

std::optional<std::uint64_t> NodeOffers::falls_short(const Levels& levels, std::size_t level, Time horizon) const {
  const auto bits_of = [&](const std::vector<AccountIndex>& branches) {
    std::uint64_t bits = 0;
    for (const AccountIndex branch : branches)
      bits |= state_.ranking(pool_).has_runs_to_preempt(branch) ? bit_of(branch) : 0;
    return bits;
  };
  std::optional<FailedCounts::Key> key = key_of(levels, level, horizon);
  if (const std::vector<AccountIndex>* mixers = key ? state_.failed_counts(pool_).find(*key) : nullptr)
    return bits_of(*mixers);

  const Count offered = count(levels, horizon);
  if (offered.has_all) return std::nullopt;
  const bool may_mix = (horizon == never ? need_.lacks_in_time : need_.lacks_now).on_a_node < no_limit;
  if (!key && !may_mix) return anybody;
  std::vector<AccountIndex> mixers = mixers_on(offered.nodes, level);
  const std::uint64_t bits = bits_of(mixers);
  if (key && !offered.has_a_part) state_.failed_counts(pool_).add(std::move(*key), std::move(mixers));
  return bits;
}

/// Nothing, if so many branches borrow that one of them would always have changed.
std::optional<FailedCounts::Key> NodeOffers::key_of(const Levels& levels, std::size_t level, Time horizon) const {
  std::size_t branches = 0;
  for (const Rivals& rivals : levels) branches += state_.ranking(pool_).under(pool_, rivals.parent).borrowers.size();
  if (branches > FailedCounts::most_givers) return std::nullopt;
  const PoolRuns& runs = state_.runs(pool_);
  const bool has_other_sources = !runs.best_effort.empty() || (horizon == never && !runs.by_time_limit.empty());
  FailedCounts::Key key{.part = need_.charged.part,
                        .kinds = need_.kinds,
                        .has_best_effort = need_.has_best_effort,
                        .level = level,
                        .horizon = horizon < never && runs.that_may_lose_work == 0 ? Time{} : horizon,
                        .binding = binding_,
                        .earmark_changes = binding_ == BindingEarmarks{} ? 0 : state_.earmarks(pool_).changes(),
                        .pool_changes = has_other_sources ? state_.ranking(pool_).run_changes() : 0};
  const auto add = [&](const Account& branch, const Shares::Allowance& most) {
    key.givers.push_back(
        {branch.index, most.of_ripe_runs, most.of_young_runs, state_.ranking(pool_).run_changes(branch.index)});
    return false;
  };
  const Borrowers borrowers{state_, pool_, horizon};
  for (const Rivals& rivals : levels) std::ignore = borrowers.any_branch(rivals, add);
  return key;
}

Gpus NodeOffers::unawaited(const LiveRun& run, const Slice& slice) const {
  Resources left{slice.resources.gpus};
  for (const LiveEarmark& one : state_.earmarks(pool_).on(slice.node)) {
    if (binding_.has(one)) left = one.unawaited(run.id(), slice.node, std::move(left));
  }
  return left.gpus;
}

NodeOffers::Count NodeOffers::count(const Levels& levels, Time horizon) const {
  Count offered;
  NodeMarks& marks = state_.fresh_marks();
  Gpus missing = need_.charged.total - state_.occupancy().free_soon(pool_).total();
  const auto mark_of = [&](NodeIndex node) -> NodeMarks::Mark& {
    NodeMarks::Mark& mark = marks[node];
    if (std::exchange(mark.is_seen, true)) return mark;
    const std::optional<Resources> free = free_on(node);
    mark.lacks = free ? need_.charged.part - free->gpus : no_limit;
    mark.is_awaited = !state_.earmarks(pool_).on(node).empty();
    if (free) offered.nodes.push_back(node);
    return mark;
  };
  const auto add = [&](const LiveRun& run, AccountIndex branch, Gpus most) {
    if (horizon < never && !can_stop_now(run, horizon)) return false;
    const Account& leaf = state_.ledger()[state_.ledger()[run.owner].leaf];
    for (const Slice& slice : run.placement) {
      NodeMarks::Mark& mark = mark_of(slice.node);
      const Gpus size = slice.resources.gpus;
      const Gpus gpus = count_in(mark, {branch, most, &leaf}, size, mark.is_awaited ? unawaited(run, slice) : size);
      if (mark.gpus < mark.lacks) continue;
      missing -= mark.gpus - gpus >= mark.lacks ? gpus : mark.gpus;
      offered.has_a_part = true;
    }
    return offered.has_a_part && missing <= Gpus{};
  };
  const auto adds = [&](const auto& item) {
    for (const Slice& slice : state_[item.second].placement) marks[slice.node].of_last_team = {};
    return add(state_[item.second], {}, no_limit);
  };
  const PoolRuns& runs = state_.runs(pool_);
  const Borrowers borrowers{state_, pool_, horizon};
  const auto can_take_from = [&](const Rivals& rivals) {
    return borrowers.any_run(
        rivals, [&](const LiveRun& run, const Account& branch, Gpus most) { return add(run, branch.index, most); });
  };
  offered.has_all = std::ranges::any_of(levels, can_take_from) || std::ranges::any_of(runs.best_effort, adds) ||
                    (horizon == never && std::ranges::any_of(runs.by_time_limit, adds));
  return offered;
}

/// The branches whose own runs, with what others offer on one of the nodes, might add up to a part.
std::vector<AccountIndex> NodeOffers::mixers_on(Nodes nodes, std::size_t level) const {
  std::vector<AccountIndex> mixers;
  absl::InlinedVector<std::pair<AccountIndex, Gpus>, 8> totals;
  for (const NodeIndex node : nodes) {
    const Gpus missing = need_.charged.part - state_.occupancy().free_soon()[node].gpus() - state_.marks()[node].gpus;
    totals.clear();
    for (const Occupancy::Tenant& tenant : state_.occupancy().tenants_of(node)) {
      const AccountPath& path = state_.ledger()[tenant.owner].path;
      if (path.size() <= level) continue;
      auto* total = std::ranges::find(totals, path[level], &std::pair<AccountIndex, Gpus>::first);
      if (total == totals.end()) total = &totals.emplace_back(path[level], Gpus{});
      total->second += tenant.gpus;
      if (total->second >= missing && (mixers.empty() || mixers.back() != path[level])) mixers.push_back(path[level]);
    }
  }
  return mixers;
}

}  // namespace allot::engine
