// Time, and the changes to what the jobs run under.

#include "engine/state/state.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

/// So few teams cost little to try again after each event.
constexpr std::size_t most_without_rest = 16;
/// A rest lasts for the shortest `reclaim_after`, within this and a tick.
constexpr Duration shortest_rest = std::chrono::seconds{10};

/// The accounts begin with the oldest run that they have to hear of.
Time dawn(const Saved& saved, Time now) {
  for (const Run& run : saved.runs) now = std::min(now, run.start);
  return now;
}

}  // namespace

State::State(Policy policy, Cluster cluster, Time now, const Saved& saved, Mode mode)
    : mode_{mode},
      cluster_{std::make_shared<Cluster>(std::move(cluster))},
      layout_{std::make_shared<const Layout>(std::move(policy), *cluster_)},
      now_{dawn(saved, now)},
      wake_{now_},
      shares_{layout_->policy().window},
      ledger_{layout_, shares_.grid(), now_},
      budgets_{layout_, now_},
      privileges_{layout_},
      timeline_{layout_, cluster_->outages, now},
      occupancy_{*layout_},
      queue_{layout_->pools().size()},
      pools_{layout_->pools().size()},
      last_run_{saved.last_run},
      durations_{layout_->teams().size()},
      ranking_{layout_->pools().size()} {
  replay_accounts(saved.runs, now);
  count_in_service();
  restore(saved);
}

const ActivePlan* State::plan(PoolIndex pool) const {
  const ActivePlan* last = last_advice(pool);
  return last != nullptr && last->failure.empty() && now_ < last->expires ? last : nullptr;
}

const DemandPeaks* State::peaks(const std::string& service) const {
  const auto found = peaks_.find(service);
  return found == peaks_.end() ? nullptr : found->second.get();
}

void State::advance(Time now) {
  catalogue_.tidy();
  if (now > now_) {
    const Time before = std::exchange(now_, now);
    if (now >= std::min(ledger_.next_tick(), ledger_.next_change())) unsettle_all();
    if (now >= timers_.next_lapse()) stir_all_claims();
    if (now >= ledger_.next_change()) stir_all();
    follow_earmarks(before);
    ledger_.advance(now);
    follow_ledger();
    if (budgets_.advance(now)) touch_every_queue();
    if (privileges_.advance(now)) unsettle_all();
    if (timeline_.advance(now)) follow_closures();
    if (!queue_.is_empty()) {
      for (const RunId run : timers_.ripening(before, now)) touch(runs_[run]);
    }
    while (next_spreading() <= now) change(jobs_.at(spreading_.begin()->second), [](Entry&) {});
  }
  wake_ = now_;
  was_cut_short_ = false;
}

void State::follow_ledger() {
  for (const AccountIndex account : ledger_.take_changed()) {
    ranking_.touch(ledger_[account]);
    unsettle(ledger_[account].pool);
  }
}

void State::follow_closures() {
  count_in_service();
  touch_every_queue();
  stir_all();
}

/// Before the ledger has followed the time.
void State::follow_earmarks(Time before) {
  for (const PoolInfo& info : layout_->pools()) {
    Pool& pool = pools_[info.index];
    if (now_ >= rests_end(info.index)) end_rests(info.index);
    if (now_ >= ledger_.next_tick()) pool.earmarks.stir_all();
    for (const LiveEarmark& earmark : pool.earmarks) {
      if (earmark.until <= before || earmark.until > now_) continue;
      pool.earmarks.stir(earmark.job);
      end_rest(ledger_[earmark.owner]);
      unsettle(info.index);
    }
  }
}

void State::stir_all() {
  stir_all_claims();
  for (const PoolInfo& pool : layout_->pools()) {
    pools_[pool.index].earmarks.stir_all();
    pools_[pool.index].failed_counts.clear();
    end_rests(pool.index);
  }
}

void State::count_in_service() {
  tell_what_is_in_service(timeline_, ledger_);
  follow_ledger();
}

void State::tell_what_is_in_service(const Timeline& timeline, Ledger& ledger) const {
  Table<PoolIndex, Gpus> out{pools_.size()};
  for (const NodeIndex node : timeline.nodes()) {
    if (timeline.is_out(node))
      out[(*layout_)[node].pool] += (*layout_)[node].capacity.gpus - occupancy_.taken()[node].gpus;
  }
  for (const PoolInfo& pool : layout_->pools())
    ledger.set_in_service(pool.index, pool.size.gpus - out[pool.index] - occupancy_.taken(pool.index));
}

void State::touch_every_queue() {
  for (const PoolInfo& pool : layout_->pools()) {
    for (const AccountIndex leaf : queue_.leaves(pool.index)) ranking_.touch(ledger_[leaf]);
  }
  unsettle_all();
}

void State::settle(PoolIndex pool, bool with_privileged_jobs) {
  const std::size_t resting = pools_[pool].resting.size();
  if (resting <= most_without_rest) end_rests(pool);
  pools_[pool].is_settled = true;
  pools_[pool].had_privileged_jobs = with_privileged_jobs || pools_[pool].resting.size() < resting;
  for (const AccountIndex leaf : std::exchange(pools_[pool].stepped_back, {})) ranking_.touch(ledger_[leaf]);
}

void State::set_stepped_back(const Account& owner, bool has_stepped_back) {
  std::set<AccountIndex>& leaves = pools_[owner.pool].stepped_back;
  if (has_stepped_back ? leaves.insert(owner.leaf).second : leaves.erase(owner.leaf) > 0) ranking_.touch(owner);
}

void State::rest(const Account& owner) {
  Pool& pool = pools_[owner.pool];
  if (pool.resting.empty()) {
    Duration rest = shares_.grid();
    for (const Duration age : layout_->reclaim_ages()) rest = std::min(rest, age);
    pool.rests_end = now_ + std::max(rest, shortest_rest);
  }
  pool.resting.insert(owner.leaf);
  for (const LiveEarmark& earmark : pool.earmarks.under(owner.leaf)) {
    if (earmark.until <= now_) pool.earmarks.note_miss(earmark.job);
  }
  ranking_.touch(owner);
}

void State::end_rest(const Account& owner) {
  if (pools_[owner.pool].resting.erase(owner.leaf) == 0) return;
  ranking_.touch(owner);
  unsettle(owner.pool);
}

void State::end_rests(PoolIndex pool) {
  while (!pools_[pool].resting.empty()) end_rest(ledger_[*pools_[pool].resting.begin()]);
}

void State::unsettle_all() {
  for (Pool& pool : pools_) pool.is_settled = false;
}

Cluster& State::own_cluster() {
  if (cluster_.use_count() > 1) cluster_ = std::make_shared<Cluster>(*cluster_);
  return *cluster_;
}

void State::set_outages(std::vector<Outage> outages) {
  own_cluster().outages = outages;
  timeline_ = Timeline{layout_, std::move(outages), now_};
  follow_closures();
}

void State::set_taken(NodeIndex node, const Resources& taken) {
  own_cluster().nodes[static_cast<std::size_t>(node)].taken = taken;
  occupancy_.set_taken(node, taken);
  for (const RunSlot run : occupancy_.runs_on(node)) touch(runs_[run]);
  unsettle((*layout_)[node].pool);
  stir_earmarks((*layout_)[node].pool, node);
  pools_[(*layout_)[node].pool].failed_counts.clear();
  note_freed({{node}});
  count_in_service();
}

}  // namespace allot::engine
