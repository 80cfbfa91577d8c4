// The State's changes to jobs and their earmarks.

#include <algorithm>
#include <utility>

#include "engine/preemption/oversized.hpp"
#include "engine/state/state.hpp"
#include "model/errors.hpp"

namespace allot::engine {

Gpus State::wanting(NodeIndex node) const {
  Gpus total;
  for (const auto& [index, gpus] : pools_[(*layout_)[node].pool].confined) {
    const std::vector<Shape>& shapes = catalogue_[index].shapes;
    if (shapes.size() == 1 && shapes.front().allowed->contains(node)) total += gpus;
  }
  return total;
}

const LiveEarmark* State::earmark_of(const Entry& entry, PoolIndex pool) const {
  return entry.has_earmark ? earmarks(pool).find(entry.id()) : nullptr;
}

/// A job does not wait for a domain that the cluster does not have.
ChoicesIndex State::choices_now(const Entry& entry) const {
  const JobRequest& request = entry.job->request;
  const ChoicesIndex together = choices_for(request);
  const bool spreads = request.within_for && (entry.spreads_at() <= now_ || catalogue_[together].shapes.empty());
  return spreads ? choices_for(request, Topology::waived) : together;
}

void State::change(Entry& entry, const std::function<void(Entry&)>& how) {
  const bool was_ready = entry.is_ready();
  const Job* const before = entry.job.get();
  book(entry, Side::out);
  how(entry);
  if (!was_ready && entry.is_ready() && !entry.run) {
    Job released = *entry.job;
    released.ready_since = entry.queued_since = now_;
    entry.job = std::make_shared<const Job>(std::move(released));
    released_.push_back(entry.id());
  }
  if (entry.job.get() != before || entry.job->request.within_for) entry.choices = choices_now(entry);
  book(entry, Side::in);
}

void State::book(Entry& entry, Side side) {
  catalogue_.book(entry.choices, side);
  if (!entry.is_queued()) return;
  if (entry.job->request.within_for) {
    if (side == Side::out) spreading_.erase({entry.spreads_at(), entry.id()});
    if (side == Side::in && entry.spreads_at() > now_) spreading_.emplace(entry.spreads_at(), entry.id());
  }
  const std::vector<Choices::InPool>& pools = catalogue_[entry.choices].pools;
  for (const Choices::InPool& there : pools) {
    const Account& owner = ledger_[ledger_.open(there.pool, entry.user)];
    ranking_.touch_job_classes(owner);
    if (side == Side::in) end_rest(owner);
    side == Side::in ? enqueue(entry, owner)
                     : queue_.remove(owner, Queue::key_of(entry, owner.index, privileges_), entry);
  }
  count_work(pools.size());
  if (pools.size() != 1) return;
  std::map<ChoicesIndex, Gpus>& confined = pools_[pools.front().pool].confined;
  tally(confined, entry.choices, sign(side) * entry.job->gpus());
}

/// A job behind one that is as easy to serve, and has had its turn, will do no better.
void State::enqueue(const Entry& entry, const Account& owner) {
  // While nothing waits, the changes beside a run are not followed.
  if (queue_.is_empty(owner.pool)) pools_[owner.pool].failed_counts.clear();
  const Gpus waited = queue_.waiting(ledger_.of_team(owner.pool, entry.team)).gpus;
  const JobClass& job_class = queue_.add(owner, Queue::key_of(entry, owner.index, privileges_), entry);
  if (!is_settled(owner.pool)) return;
  const JobClass::Jobs::Item* ahead = job_class.jobs.before(PlaceInClass::of(*entry.job));
  const bool does_no_better = ahead != nullptr &&
                              ahead->value.is_as_easy_as(entry.demand(entry.tier != Tier::best_effort)) &&
                              !jobs_.at(ahead->key.age.job).has_earmark && !entry.has_earmark &&
                              !is_oversized(runs(owner.pool).largest(), waited);
  if (!does_no_better) unsettle(owner.pool);
}

void State::add(Job job) {
  const std::optional<TeamIndex> team = layout_->find_team(job.request.team);
  ensure(team && (*layout_)[*team].team->teams.empty(), "a job's team is a leaf of the policy");
  dependencies_.add(job.id, job.request.after);
  Entry& entry = jobs_.add(job.id);
  entry = {.team = team.value_or(TeamIndex{}),
           .user = ledger_.user(team.value_or(TeamIndex{}), job.request.user),
           .tier = layout_->find_tier(job.request.tier).value_or(Tier::normal),
           .depends = !job.request.after.empty(),
           .save_interval = job.terms.resumable ? job.request.checkpoint_every : std::nullopt,
           .queued_since = job.ready_since.value_or(job.submitted)};
  entry.job = std::make_shared<const Job>(std::move(job));
  entry.choices = choices_now(entry);
  book(entry, Side::in);
}

void State::amend(Job job) {
  Entry& entry = jobs_.at(job.id);
  JobRequest reordered = entry.job->request;
  reordered.priority = job.request.priority;
  if (!job.is_ready() || job.request != reordered) {
    if (entry.run && runs_[*entry.run].phase == Phase::claimed) drop_claim(runs_[*entry.run].id());
    drop_earmark(job.id);
  }
  change(entry, [&](Entry& changed) {
    changed.tier = layout_->find_tier(job.request.tier).value_or(Tier::normal);
    if (job.request.checkpoint_every || reordered.checkpoint_every || !job.terms.resumable)
      changed.save_interval = job.terms.resumable ? job.request.checkpoint_every : std::nullopt;
    changed.job = std::make_shared<const Job>(std::move(job));
  });
  if (!entry.run) return;
  change(runs_[*entry.run].id(), [&](LiveRun& run) {
    if (entry.job->request.checkpoint_every || !run.record.last_save) run.save_interval = entry.save_interval;
    run.job = entry.job;
    run.time_left = entry.time_left();
  });
}

std::vector<JobId> State::remove(JobId job, bool finished) {
  const auto forget = [this](Entry& entry) {
    drop_earmark(entry.id());
    book(entry, Side::out);
    jobs_.erase(entry.id());
  };
  if (Entry* entry = jobs_.find(job)) {
    if (finished) durations_[entry->team].add(entry->used);
    forget(*entry);
  }
  if (finished) {
    for (const JobId id : dependencies_.finish(job)) change(jobs_.at(id), [](Entry& entry) { entry.depends = false; });
    return {};
  }
  std::vector<JobId> dropped = dependencies_.fail(job);
  for (const JobId id : dropped) forget(jobs_.at(id));
  return dropped;
}

void State::put(PoolIndex pool, LiveEarmark earmark) {
  Entry& entry = jobs_.at(earmark.job);
  for (const Shape& shape : catalogue_[entry.choices].shapes) {
    if (shape.pool == pool) earmark.whole_kinds |= shape.allowed->whole_kinds();
  }
  const LiveEarmark* old = earmark_of(entry, pool);
  if (earmark.until <= now_ && (old == nullptr || old->until > now_ || old->is_stirred))
    end_rest(ledger_[earmark.owner]);
  earmark.was_missed = old != nullptr && old->was_missed && earmark.until <= now_;
  if (old == nullptr) drop_earmark(earmark.job);
  if (old == nullptr || old->ground != earmark.ground) ranking_.touch(ledger_[earmark.owner]);
  entry.has_earmark = true;
  const Account& owner = ledger_[earmark.owner];
  pools_[pool].earmarks.put(std::move(earmark), owner.path);
}

void State::drop_earmark(JobId job) {
  Entry& entry = jobs_.at(job);
  if (!std::exchange(entry.has_earmark, false)) return;
  for (const auto& there : catalogue_[entry.choices].pools) {
    // It may have one in any of its pools now.
    if (entry.is_queued()) unsettle(there.pool);
    const LiveEarmark* earmark = earmarks(there.pool).find(job);
    if (earmark == nullptr) continue;
    ranking_.touch(ledger_[earmark->owner]);
    end_rest(ledger_[earmark->owner]);
    unsettle(there.pool);
    pools_[there.pool].earmarks.drop(job);
  }
}

}  // namespace allot::engine
