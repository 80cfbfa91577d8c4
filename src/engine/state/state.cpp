#include "engine/state/state.hpp"

#include <algorithm>
#include <utility>

#include "model/errors.hpp"

namespace allot::engine {
namespace {

/// The accounts begin with the oldest run that they have to hear of.
Time dawn(const Saved& saved, Time now) {
  for (const Run& run : saved.runs) now = std::min(now, run.start);
  return now;
}

}  // namespace

State::State(Policy policy, Cluster cluster, Time now, const Saved& saved, Mode mode)
    : mode_{mode},
      cluster_{std::make_shared<const Cluster>(std::move(cluster))},
      layout_{std::make_shared<const Layout>(std::move(policy), cluster_->nodes)},
      now_{dawn(saved, now)},
      wake_{now_},
      ledger_{layout_, now_},
      shares_{layout_->policy().window},
      budgets_{layout_, now_},
      privileges_{layout_},
      timeline_{layout_, cluster_->outages, now_},
      occupancy_{*layout_},
      digests_{ledger_.accounts().size()},
      queues_{layout_->pools().size()},
      earmarks_{layout_->pools().size()},
      last_earmarks_{layout_->pools().size()},
      guarantee_earmarks_{layout_->pools().size()},
      advice_{layout_->pools().size()},
      last_run_{saved.last_run},
      durations_{layout_->teams().size()} {
  replay_accounts(saved.runs, now);
  restore(saved);
}

const Entry* State::find(JobId job) const {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
}

const LiveRun* State::find(RunId run) const {
  const auto found = runs_.find(run);
  return found == runs_.end() ? nullptr : &found->second;
}

bool State::has_queued_jobs() const { return !std::ranges::all_of(queues_, &Queue::is_empty); }

std::vector<const Job*> State::jobs() const {
  std::vector<const Job*> all;
  all.reserve(jobs_.size());
  for (const auto& [id, entry] : jobs_) all.push_back(entry.job.get());
  std::ranges::sort(all, {}, &Job::id);
  return all;
}

const ActivePlan* State::plan(PoolIndex pool) const {
  const ActivePlan* last = last_advice(pool);
  return last != nullptr && last->failure.empty() && now_ < last->expires ? last : nullptr;
}

const DemandPeaks* State::peaks(const std::string& service) const {
  const auto found = peaks_.find(service);
  return found == peaks_.end() ? nullptr : found->second.get();
}

bool State::is_earmark_vacant(PoolIndex pool) const {
  return std::ranges::all_of(earmarks_[pool], &LiveEarmark::by_guarantee);
}

int State::running_in_array(JobId array) const {
  const auto found = running_in_array_.find(array);
  return found == running_in_array_.end() ? 0 : found->second;
}

void State::advance(Time now) {
  if (now > now_) {
    now_ = now;
    ledger_.advance(now);
    budgets_.advance(now);
    privileges_.advance(now);
    timeline_.advance(now);
  }
  wake_ = now_;
}

template <typename Change>
void State::change(Entry& entry, Change how) {
  const bool was_ready = entry.is_ready();
  book(entry, Side::out);
  how(entry);
  if (!was_ready && entry.is_ready() && !entry.run) {
    Job released = *entry.job;
    released.ready_since = entry.queued_since = now_;
    entry.job = std::make_shared<const Job>(std::move(released));
    released_.push_back(entry.id());
  }
  book(entry, Side::in);
}

template <typename Change>
void State::change(RunId run, Change how) {
  LiveRun& live = runs_.at(run);
  book(live, Side::out);
  how(live);
  book(live, Side::in);
}

void State::book(const Entry& entry, Side side) {
  for (const auto& [pool, owner] : entry.owners) {
    forget_digest(owner);
    if (!entry.is_queued()) continue;
    const AccountIndex leaf = ledger_[owner].path.back();
    side == Side::in ? queues_[pool].add(leaf, owner, entry) : queues_[pool].remove(leaf, owner, entry);
  }
}

void State::book(const LiveRun& run, Side side) {
  forget_digest(run.owner);
  ledger_.book(run, side);
  privileges_.book(run, side);
  occupancy_.book(run, side);
  timers_.book(run, side);
  if (run.phase != Phase::claimed && run.charged()) budgets_.bill(run.team, run.placement, side);
  if (run.phase == Phase::claimed && side == Side::in) claims_.insert(run.id());
  if (run.phase == Phase::claimed && side == Side::out) claims_.erase(run.id());
  if (const auto& member = run.job->request.array) {
    int& running = running_in_array_[member->array];
    running += static_cast<int>(side);
    if (running == 0) running_in_array_.erase(member->array);
  }
}

void State::forget_digest(AccountIndex owner) {
  while (digests_.size() < ledger_.accounts().size()) digests_.add({});
  digests_[ledger_[owner].path.back()].good_until = Time::min();
}

void State::add(Job job) {
  const std::optional<TeamIndex> team = layout_->find_team(job.request.team);
  ensure(team && (*layout_)[*team].team->teams.empty(), "a job's team is a leaf of the policy");
  Entry entry{.team = team.value_or(TeamIndex{}),
              .tier = layout_->find_tier(job.request.tier).value_or(Tier::normal),
              .choices = choices_for(job.request),
              .depends = !job.request.after.empty(),
              .save_interval = job.terms.resumable ? job.request.checkpoint_every : std::nullopt,
              .queued_since = job.ready_since.value_or(job.submitted)};
  for (const Shape& shape : entry.choices->shapes) {
    const std::pair owner{shape.pool, ledger_.owner(shape.pool, entry.team, job.request.user)};
    if (std::ranges::find(entry.owners, owner) == entry.owners.end()) entry.owners.push_back(owner);
  }
  dependencies_.add(job.id, job.request.after);
  entry.job = std::make_shared<const Job>(std::move(job));
  const auto [added, is_new] = jobs_.emplace(entry.id(), entry);
  ensure(is_new, "each job has an id of its own");
  book(added->second, Side::in);
}

void State::amend(Job job) {
  Entry& entry = jobs_.at(job.id);
  if (entry.run && claims_.contains(*entry.run) && !job.is_ready()) drop_claim(*entry.run);
  change(entry, [&](Entry& changed) { changed.job = std::make_shared<const Job>(std::move(job)); });
  if (entry.run) change(*entry.run, [&](LiveRun& run) { run.job = entry.job; });
}

std::vector<JobId> State::remove(JobId job, bool finished) {
  if (const Entry* entry = find(job)) {
    if (entry->run) drop_claim(*entry->run);
    if (finished) durations_[entry->team].add(entry->used);
    book(*entry, Side::out);
    jobs_.erase(job);
  }
  if (finished) {
    for (const JobId id : dependencies_.finish(job)) change(jobs_.at(id), [](Entry& entry) { entry.depends = false; });
    return {};
  }
  std::vector<JobId> dropped = dependencies_.fail(job);
  for (const JobId id : dropped) jobs_.erase(id);
  return dropped;
}

const LiveRun& State::begin(LiveRun run) {
  last_run_ = RunId{number(last_run_) + 1};
  run.record.id = last_run_;
  if (run.phase == Phase::running) privileges_.note_start(run.record);
  return enter(std::move(run));
}

LiveRun& State::enter(LiveRun run) {
  change(jobs_.at(run.record.job), [&](Entry& entry) {
    entry.run = run.id();
    // Only an adopted run can have come before its turn, and the failure of another job must not take it away.
    if (std::exchange(entry.depends, false)) dependencies_.waive(entry.id());
  });
  for (const JobId holder : run.record.debts.backfills) {
    const auto entry = jobs_.find(holder);
    if (entry == jobs_.end()) continue;
    entry->second.backfilled = true;
    for (const auto& [pool, owner] : entry->second.owners) forget_digest(owner);
  }
  book(run, Side::in);
  const RunId id = run.id();
  return runs_.emplace(id, std::move(run)).first->second;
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
  const LiveRun& claim = runs_.at(run);
  ensure(claim.phase == Phase::claimed, "a job that is taken away has no run");
  book(claim, Side::out);
  change(jobs_.at(claim.record.job), [](Entry& entry) { entry.run.reset(); });
  runs_.erase(run);
}

void State::stop(RunId run, Outcome outcome, std::optional<GaveWay> gave_way) {
  change(run, [&](LiveRun& live) {
    ensure(live.phase != Phase::claimed, "only a run that has started is stopped");
    live.record.outcome = outcome;
    live.record.gave_way = gave_way;
    if (live.phase != Phase::running) return;
    live.phase = Phase::stopping;
    live.record.stop = now_;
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
  LiveRun& live = runs_.at(run);
  live.record.idle_warned = live.idle_since;
}

void State::note_save(RunId run, const Save& save) {
  LiveRun& live = runs_.at(run);
  live.record.last_save = save;
  if (!live.job->request.checkpoint_every) live.save_interval = save.interval;
}

Run State::end(RunId run, Duration lost) {
  LiveRun live = std::move(runs_.extract(run).mapped());
  book(live, Side::out);
  live.record.end = now_;
  live.record.lost = lost;
  if (!live.record.stop) ledger_.note_finish(live.owner);
  change(jobs_.at(live.record.job), [&](Entry& entry) {
    entry.run.reset();
    entry.note_end(live.record);
  });
  return std::move(live.record);
}

void State::set_outages(std::vector<Outage> outages) {
  cluster_ = std::make_shared<const Cluster>(Cluster{cluster_->nodes, outages});
  timeline_ = Timeline{layout_, std::move(outages), now_};
}

void State::set_taken(NodeIndex node, const Resources& taken) {
  Cluster cluster = *cluster_;
  cluster.nodes[static_cast<std::size_t>(node)].taken = taken;
  cluster_ = std::make_shared<const Cluster>(std::move(cluster));
  occupancy_.set_taken(node, taken);
}

}  // namespace allot::engine
