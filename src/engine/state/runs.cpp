// The State's changes to runs and claims.

#include <algorithm>
#include <utility>

#include "engine/state/state.hpp"
#include "model/errors.hpp"

namespace allot::engine {

Gpus weight_of(const Layout& layout, PoolIndex pool, const Placement& placement) {
  Gpus weight;
  for (const Slice& slice : placement) {
    const NodeInfo& node = layout[slice.node];
    weight += node.pool == pool ? weight_on(node.capacity, slice.resources) : slice.resources.gpus;
  }
  return weight;
}

int State::running_in_array(JobId array) const {
  const auto found = running_in_array_.find(array);
  return found == running_in_array_.end() ? 0 : found->second;
}

void State::change(RunId run, const std::function<void(LiveRun&)>& how) {
  LiveRun& live = runs_[run];
  book(live, Side::out);
  how(live);
  book(live, Side::in);
}

void State::book(LiveRun& run, Side side) {
  const PoolIndex pool = ledger_[run.owner].pool;
  if (side == Side::in) {
    const Job& job = *run.job;
    run.weight = std::max(run.gpus, weight_of(*layout_, pool, run.placement));
    run.traits = {job.request.priority, job.terms.preemptible, !job.request.service.empty(), !stops_without_loss(job),
                  may_become_protected(job, run.time_left)};
  }
  ledger_.book(run, side);
  privileges_.book(run, side);
  occupancy_.book(run, side);
  timers_.book(run, side);
  pools_[pool].runs.book(run, side);
  touch(run);
  if (run.phase != Phase::claimed && run.charged()) budgets_.bill(run.team, run.placement, side);
  if (run.phase == Phase::claimed && side == Side::in) claims_.insert(run.id());
  if (run.phase == Phase::claimed && side == Side::out) {
    claims_.erase(run.id());
    stirred_claims_.erase(run.id());
  }
  if (side == Side::out && !claims_.empty()) stir_claims_under_limits(run);
  if (side == Side::out && earmarks(pool).is_crowded()) stir_earmarks_on_team(run);
  const std::optional<ArrayMember>& member = run.job->request.array;
  if (member) tally(running_in_array_, member->array, static_cast<int>(side));
  // These allowances span the pools.
  if (run.record.express || run.tier > Tier::normal || (member && member->max_running)) unsettle_all();
}

void State::touch(const LiveRun& run) {
  const Account& owner = ledger_[run.owner];
  unsettle(owner.pool);
  ranking_.touch_job_classes(owner);
  end_rest(owner);
  for (const Slice& slice : run.placement) {
    stir_earmarks(owner.pool, slice.node);
    unsettle((*layout_)[slice.node].pool);
    ranking_.note_own_change(owner, slice.node);
    if (queue_.is_empty() && run.phase != Phase::claimed && claims_.empty()) continue;
    for (const RunSlot slot : occupancy_.runs_on(slice.node)) {
      const LiveRun& other = runs_[slot];
      if (other.phase == Phase::claimed) stirred_claims_.insert(other.id());
      ranking_.note_change_beside(ledger_[other.owner], slice.node);
    }
  }
  count_work(run.placement.size());
}

void State::stir_claims_under_limits(const LiveRun& run) {
  for (const AccountIndex index : ledger_[run.owner].counted_in) {
    if (ledger_[index].limit == no_limit) continue;
    for (const Holding& holding : ledger_[index].holdings) {
      if (holding.phase == Phase::claimed) stirred_claims_.insert(holding.run);
    }
  }
}

/// Without the run, its team may borrow less than they count on.
void State::stir_earmarks_on_team(const LiveRun& run) {
  const Account& leaf = ledger_[ledger_[run.owner].leaf];
  if (leaf.guarantee == Gpus{}) return;
  EarmarkTable& earmarks = pools_[leaf.pool].earmarks;
  for (const Holding& holding : leaf.holdings) {
    if (holding.phase != Phase::running || leaf.charged - holding.gpus >= leaf.guarantee) continue;
    for (const Slice& slice : runs_[holding.slot].placement) earmarks.stir(slice.node);
  }
}

std::optional<RunId> State::take_stirred_claim(RunId after) {
  const auto next = stirred_claims_.upper_bound(after);
  return next == stirred_claims_.end() ? std::nullopt : std::optional{stirred_claims_.extract(next).value()};
}

void State::note_backfill(const LiveRun& run, Side side) {
  for (const JobId holder : run.record.debts.backfills) {
    std::set<RunId>& runs = backfills_[holder];
    side == Side::in ? void(runs.insert(run.id())) : void(runs.erase(run.id()));
    const bool is_backfilled = !runs.empty();
    if (!is_backfilled) backfills_.erase(holder);
    Entry* entry = jobs_.find(holder);
    if (entry != nullptr && entry->is_backfilled != is_backfilled)
      change(*entry, [&](Entry& changed) { changed.is_backfilled = is_backfilled; });
  }
}

void State::note_freed(const Placement& placement) {
  for (const Slice& slice : placement) pools_[(*layout_)[slice.node].pool].earmarks.note_freed(slice.node);
}

const LiveRun& State::begin(LiveRun run) {
  last_run_ = RunId{number(last_run_) + 1};
  run.record.id = last_run_;
  if (run.phase == Phase::running) privileges_.note_start(run.record);
  return enter(std::move(run));
}

LiveRun& State::enter(LiveRun run) {
  LiveRun& live = runs_.add(std::move(run));
  change(jobs_.at(live.record.job), [&](Entry& entry) {
    entry.run = live.slot;
    // Only an adopted run can have come before its turn, and the failure of another job must not take it away.
    if (std::exchange(entry.depends, false)) dependencies_.waive(entry.id());
  });
  drop_earmark(live.record.job);
  note_backfill(live, Side::in);
  book(live, Side::in);
  return live;
}

LiveRun State::leave(RunId run) {
  book(runs_[run], Side::out);
  LiveRun live = runs_.take(run);
  note_backfill(live, Side::out);
  if (live.phase != Phase::stopping) note_freed(live.placement);
  return live;
}

void State::start_claim(RunId run) {
  change(run, [&](LiveRun& live) {
    live.phase = Phase::running;
    live.record.start = now_;
    live.victims.clear();
    privileges_.note_start(live.record);
  });
}

void State::drop_claim(RunId run) {
  ensure(runs_[run].phase == Phase::claimed, "a job that is taken away has no run");
  requeue(leave(run).record.job);
}

void State::stop(RunId run, Outcome outcome, std::optional<GaveWay> gave_way) {
  change(run, [&](LiveRun& live) {
    ensure(live.phase != Phase::claimed, "only a run that has started is stopped");
    live.record.outcome = outcome;
    live.record.gave_way = gave_way;
    if (live.phase != Phase::running) return;
    live.phase = Phase::stopping;
    live.record.stop = now_;
    note_freed(live.placement);
  });
}

void State::spare(RunId run, Time until) {
  change(run, [&](LiveRun& live) {
    live.phase = Phase::running;
    live.record.spared_until = until;
    live.record.stop.reset();
    live.record.outcome = Outcome::running;
    live.record.gave_way.reset();
  });
}

void State::demote(RunId run) {
  change(run, [&](LiveRun& live) {
    live.tier = Tier::best_effort;
    live.record.best_effort_since = now_;
  });
}

void State::mark_stuck(RunId run) {
  change(run, [](LiveRun& live) { live.phase = Phase::stuck; });
}

void State::set_idle(RunId run, std::optional<Time> since) {
  change(run, [&](LiveRun& live) { live.idle_since = since; });
}

void State::mark_warned(RunId run) {
  LiveRun& live = runs_[run];
  live.record.idle_warned = live.idle_since;
}

void State::note_save(RunId run, const Save& save) {
  LiveRun& live = runs_[run];
  live.record.last_save = save;
  if (!live.job->request.checkpoint_every) live.save_interval = save.interval;
  touch(live);
  note_freed(live.placement);
}

Run State::end(RunId run, Duration lost) {
  LiveRun live = leave(run);
  live.record.end = now_;
  live.record.lost = lost;
  if (!live.record.stop) ledger_.note_finish(live.owner);
  jobs_.at(live.record.job).note_end(live.record);
  return std::move(live.record);
}

void State::requeue(JobId job) {
  change(jobs_.at(job), [](Entry& entry) { entry.run.reset(); });
}

}  // namespace allot::engine
