#include "engine/queue/ranking.hpp"

#include <algorithm>

#include "engine/queue/parking.hpp"
#include "engine/state/state.hpp"

namespace allot::engine {
namespace {

/// A run without GPUs borrows even if its team only just fills its guarantee.
bool may_borrow(const Account& account) {
  return !account.weights.empty() && (account.weight > account.guarantee ||
                                      (account.weight == account.guarantee && account.lightest_run() == Gpus{}));
}

template <typename Value>
void insert_in_order(std::vector<Value>& values, const Value& value) {
  values.insert(std::ranges::lower_bound(values, value), value);
}

}  // namespace

bool is_at_own_limit(const State& state, const Account& leaf, AccountIndex owner, Gpus gpus) {
  const auto is_full = [&](const Account& account) { return account.committed + gpus > account.limit; };
  // A team may have hundreds of users, whose accounts lie far apart.
  const bool limits_users = !state.layout()[leaf.team].team->per_user.limit.empty();
  return is_full(leaf) || (limits_users && is_full(state.ledger()[owner]));
}

Need need_of(const State& state, const Account& leaf, const JobClass::Key& key, const JobClass& job_class,
             const Demand& demand) {
  const Choices::InPool& shapes = *state[key.choices].in(leaf.pool);
  const bool is_reserved = state.timeline().has_open_reservation(leaf.team);
  const bool is_over_budget = state.budgets().spent(leaf.team) != nullptr;
  Need need{.place = {{!is_reserved, !key.is_replica, !key.express_for, -static_cast<int>(key.tier)}},
            .oldest = job_class.first.age,
            .any = {shapes.smallest_part, job_class.gpus},
            .cpus = shapes.most_nodes == 1 ? demand.cpus : 0,
            .memory = shapes.most_nodes == 1 ? demand.memory : 0,
            .kinds = shapes.kinds,
            .stay = is_over_budget ? Duration{} : demand.stay,
            .queued_since = demand.queued_since,
            .takes_several_nodes = shapes.most_nodes > 1,
            .is_stoppable = key.preemptible && !key.may_become_protected,
            .has_best_effort = is_over_budget || key.tier == Tier::best_effort,
            // A launcher may lie outside the pool, where nothing would wake it.
            .is_privileged = is_reserved || (shapes.is_gang && shapes.smallest_part == Gpus{})};
  if (key.tier != Tier::best_effort) {
    need.charged = need.any;
    need.is_privileged |= key.is_replica || key.express_for || key.tier > Tier::normal || job_class.is_backfilled;
    // Nothing is known of a class that is not parked.
    if (!leaf.holdings.empty()) {
      need.lacks_now = job_class.parking ? job_class.parking->lacks_now : Lack{{}, {}};
      need.lacks_in_time = job_class.parking ? job_class.parking->lacks_in_time : Lack{{}, {}};
    }
  }
  if (need.lacks_in_time.on_a_node == no_limit && is_at_own_limit(state, leaf, key.owner, job_class.gpus))
    need.any = need.charged = {};
  return need;
}

void Ranking::touch(const Account& account) {
  mark_as_stale(account);
  for (const AccountIndex index : account.path) branches_[index].is_hopeless_until = Time::min();
}

void Ranking::touch_job_classes(const Account& owner) {
  touch(owner);
  branches_[owner.leaf].of_classes.reset();
}

void Ranking::forget_nodes() {
  for (std::size_t index = 0; index < branches_.size(); ++index)
    branches_[static_cast<AccountIndex>(index)].changed_nodes.clear();
}

void Ranking::mark_as_stale(const Account& account) {
  for (const AccountIndex index : account.path) {
    if (!std::exchange(branches_.grown_to(index).is_stale, true)) stale_[account.pool].push_back(index);
  }
}

void Ranking::note_own_change(const Account& owner, NodeIndex node) {
  touch_job_classes(owner);
  ++run_changes_;
  for (const AccountIndex index : owner.path) branches_[index].run_changes = run_changes_;
  Branch& leaf = branches_[owner.leaf];
  if (leaf.has_parked_classes && (leaf.changed_nodes.empty() || leaf.changed_nodes.back() != node))
    leaf.changed_nodes.push_back(node);
}

void Ranking::note_change_beside(const Account& owner, NodeIndex node) {
  if (branches_[owner.leaf].has_own_nodes) note_own_change(owner, node);
  for (const AccountIndex index : owner.path) {
    branches_[index].run_changes = run_changes_;
    if (branches_[index].is_hopeless_until > Time::min()) reparked_.push_back(index);
    branches_[index].is_hopeless_until = Time::min();
  }
}

void Ranking::watch(const Account& owner) {
  Branch& leaf = branches_[reparked_.emplace_back(owner.leaf)];
  leaf.has_parked_classes = leaf.has_own_nodes = true;
  leaf.of_classes.reset();
}

void Ranking::park(const Account& parent, Time horizon) {
  Time& until = branches_[parent.index].is_hopeless_until;
  if (until >= horizon) return;
  until = horizon;
  reparked_.push_back(parent.index);
}

void Ranking::take_up_parkings(const Ledger& ledger) {
  for (const AccountIndex account : reparked_) mark_as_stale(ledger[account]);
  reparked_.clear();
}

void Ranking::refresh(const State& state, PoolIndex pool) {
  std::vector<AccountIndex>& stale = stale_[pool];
  // A child's account is opened after its parent's.
  std::ranges::sort(stale, std::greater{});
  for (const AccountIndex account : stale) rank(state, state.ledger()[account]);
  state.count_work(stale.size());
  stale.clear();
}

const Ranking::Siblings& Ranking::under(PoolIndex pool, std::optional<AccountIndex> parent) const {
  static const Siblings nobody;
  if (!parent) return tops_[pool];
  return static_cast<std::size_t>(*parent) < branches_.size() ? branches_[*parent].children : nobody;
}

void Ranking::rank(const State& state, const Account& account) {
  Branch& branch = branches_[account.index];
  Siblings& siblings = account.parent() ? branches_[*account.parent()].children : tops_[account.pool];
  branch.is_stale = false;
  branch.first_loan.reset();

  std::optional<FairShareUsage> offer;
  if (may_borrow(account)) offer = state.shares().offer(account);
  if (offer != branch.offer) {
    if (branch.offer)
      siblings.borrowers.erase(std::ranges::lower_bound(siblings.borrowers, Borrower{*branch.offer, account.index}));
    if (offer) insert_in_order(siblings.borrowers, {*offer, account.index});
    branch.offer = offer;
  }

  if (const auto place = std::exchange(branch.place, std::nullopt)) siblings.waiting.erase({*place, account.index});
  std::optional<Need> need = account.children.empty() ? need_of_leaf(state, account) : need_of_children(account);
  branch.has_runs_to_preempt = need && need->lacks_in_time.on_a_node < no_limit;
  if (!need) return;
  need->bid = need->charged.total < no_limit ? state.shares().bid(account, need->charged.total) : Shares::Bid{};
  need->lacking = branch.has_runs_to_preempt ? bit_of(account.index) : 0;
  if (need->earmarking != 0) need->earmarking = bit_of(account.index);
  need->place.age = need->oldest;
  need->place.rank.fair_share_usage = state.shares().fair_share_usage(account);
  if (account.guarantee > account.charged && need->charged.total <= account.guarantee - account.charged) {
    need->place.rank.beyond_guarantee = false;
    need->is_privileged |= !need->rests;
  }
  if (account.children.empty() && state.has_stepped_back(account)) need->place.rank.beyond_guarantee = true;
  siblings.waiting.insert({branch.place.emplace(need->place), account.index}, *need);
}

std::optional<Need> Ranking::need_of_classes(const State& state, const Account& leaf) {
  Branch& branch = branches_[leaf.index];
  const OfClasses::Basis basis{state.timeline().has_open_reservation(leaf.team),
                               state.budgets().spent(leaf.team) != nullptr, state.ledger().limit_changes()};
  if (branch.of_classes && branch.of_classes->basis == basis) return branch.of_classes->need;
  branch.has_parked_classes = branch.has_own_nodes = false;
  std::optional<Need> all;
  for (const auto& [key, job_class] : state.queue().job_classes(leaf.index)) {
    keep_parked(state, key, job_class, branch.changed_nodes);
    branch.has_parked_classes |= job_class.parking.has_value();
    branch.has_own_nodes |= job_class.parking && !job_class.parking->nodes.empty();
    const Need need = need_of(state, leaf, key, job_class, job_class.easiest);
    all ? all->merge(need) : void(all = need);
  }
  branch.changed_nodes.clear();
  if (all) branch.of_classes = {*all, basis};
  return all;
}

std::optional<Need> Ranking::need_of_leaf(const State& state, const Account& leaf) {
  std::optional<Need> all = need_of_classes(state, leaf);
  if (!all) return all;
  all->rests = all->some_rest = state.is_resting(leaf);
  std::int64_t without_earmarks = state.queue().waiting(leaf.index).jobs;
  for (const LiveEarmark& earmark : state.earmarks(leaf.pool).under(leaf.index)) {
    if (earmark.ground == LiveEarmark::Ground::guarantee) --without_earmarks;
    if (earmark.ground == LiveEarmark::Ground::starvation) {
      all->earmarking = bit_of(leaf.index);
    } else {
      all->has_a_firm_earmark |= earmark.ground == LiveEarmark::Ground::move || !all->rests;
    }
  }
  all->is_all_earmarked = all->rests && without_earmarks == 0 && !all->is_privileged;
  return all;
}

std::optional<Need> Ranking::need_of_children(const Account& parent) const {
  const auto& [waiting, borrowers] = branches_[parent.index].children;
  if (waiting.empty()) return std::nullopt;
  Need need = waiting.summary();
  if (!borrowers.empty() && borrowers.back().offer > need.bid.after) need.lacks_now = need.lacks_in_time = {{}, {}};
  const Time until = branches_[parent.index].is_hopeless_until;
  constexpr Gpus anything = Gpus::of_hundredths(1);
  if (until > Time::min()) need.lacks_now.on_a_node = std::max(need.lacks_now.on_a_node, anything);
  if (until == never) need.lacks_in_time.on_a_node = std::max(need.lacks_in_time.on_a_node, anything);
  return need;
}

}  // namespace allot::engine
