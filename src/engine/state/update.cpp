// Takes up other nodes, orders and exceptions in place. The waiting jobs are not touched, so the cost does not grow
// with their number.

#include <algorithm>
#include <utility>

#include "engine/state/state.hpp"

namespace allot::engine {
namespace {

/// In all that decides which accounts there are, and what has been counted in them.
bool have_the_same_books(const TeamInfo& a, const TeamInfo& b) {
  const auto terms_of = [](std::optional<Budget> budget) {
    if (budget) budget->amount = {};
    return budget;
  };
  return a.team->path == b.team->path && a.users_share == b.users_share &&
         a.team->per_user.limit.empty() == b.team->per_user.limit.empty() &&
         terms_of(a.team->budget) == terms_of(b.team->budget);
}

bool have_the_same_indexes(const Layout& a, const Layout& b) {
  const auto is_the_same_pool = [](const PoolInfo& one, const PoolInfo& other) {
    return one.size.name == other.size.name && one.is_annex == other.is_annex && one.has_gpus() == other.has_gpus();
  };
  const auto rules = [](const Policy& policy) { return std::tie(policy.window, policy.tiers, policy.express); };
  return rules(a.policy()) == rules(b.policy()) && a.policy().zone.name() == b.policy().zone.name() &&
         std::ranges::equal(a.pools(), b.pools(), is_the_same_pool) &&
         std::ranges::equal(a.teams(), b.teams(), have_the_same_books);
}

}  // namespace

bool State::update(Policy policy, Cluster cluster) {
  const auto layout = std::make_shared<const Layout>(std::move(policy), cluster);
  if (!have_the_same_indexes(*layout_, *layout)) return false;
  std::optional<Catalogue> catalogue = catalogue_.on(*layout);
  if (!catalogue) return false;

  std::vector<Earmark> earmarks;
  for (const PoolInfo& pool : layout_->pools()) {
    for (const LiveEarmark& earmark : pools_[pool.index].earmarks)
      earmarks.push_back(stored_form(*layout_, pool.index, earmark));
    pools_[pool.index].advice.reset();
  }
  for (const Earmark& earmark : earmarks) drop_earmark(earmark.job);
  move_runs_to(layout);
  catalogue_ = std::move(*catalogue);
  if (cluster.nodes != cluster_->nodes || cluster.levels != cluster_->levels) wake_job_classes();
  for (const Earmark& earmark : earmarks) restore(earmark);

  cluster_ = std::make_shared<Cluster>(std::move(cluster));
  timeline_ = Timeline{layout_, cluster_->outages, now_};
  follow_closures();
  return true;
}

/// What is known of them names nodes and kinds of node by their indexes.
void State::wake_job_classes() {
  ranking_.forget_nodes();
  for (const PoolInfo& pool : layout_->pools()) {
    for (const AccountIndex leaf : queue_.leaves(pool.index)) {
      for (const auto& [key, job_class] : queue_.job_classes(leaf)) job_class.parking.reset();
      ranking_.touch_job_classes(ledger_[leaf]);
    }
  }
}

/// Only a run whose own nodes have changed goes through the books again.
void State::move_runs_to(const std::shared_ptr<const Layout>& layout) {
  Table<NodeIndex, std::optional<NodeIndex>> unchanged;
  for (const NodeInfo& old : layout_->nodes()) {
    const std::optional<NodeIndex> node = layout->find_node(old.node->name);
    const auto facts = [](const NodeInfo& info) { return std::tie(info.capacity, info.pool, info.node->model); };
    unchanged.add(node && facts(old) == facts((*layout)[*node]) ? node : std::nullopt);
  }
  const auto is_affected = [&](const LiveRun& run) {
    return run.placement.size() < run.record.parts.size() ||
           std::ranges::any_of(run.placement, [&](const Slice& slice) { return !unchanged[slice.node]; });
  };
  for (const RunId id : std::vector<RunId>{claims_.begin(), claims_.end()}) {
    if (is_affected(runs_[id])) drop_claim(id);
  }
  std::vector<RunSlot> affected;
  std::vector<RunSlot> others;
  for (const LiveRun& run : runs_.all()) (is_affected(run) ? affected : others).push_back(run.slot);
  for (const RunSlot run : affected) book(runs_[run], Side::out);

  layout_ = layout;
  ledger_.set_layout(layout);
  budgets_.set_layout(layout);
  privileges_.set_layout(layout);
  occupancy_ = Occupancy{*layout};
  for (const RunSlot slot : others) {
    LiveRun& run = runs_[slot];
    for (Slice& slice : run.placement) slice.node = unchanged[slice.node].value();
    std::ranges::sort(run.placement, {}, &Slice::node);
    occupancy_.book(run, Side::in);
  }
  for (const RunSlot slot : affected) {
    runs_[slot].placement = placement_of(*layout, runs_[slot].record.parts);
    book(runs_[slot], Side::in);
  }
}

}  // namespace allot::engine
