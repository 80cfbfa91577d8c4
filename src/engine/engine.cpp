#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "engine/admission.hpp"
#include "engine/cycle/claims.hpp"
#include "engine/cycle/decide.hpp"
#include "engine/cycle/ordered_stops.hpp"
#include "engine/explain/advice.hpp"
#include "engine/explain/estimate.hpp"
#include "engine/explain/reasons.hpp"
#include "engine/explain/start_forecasts.hpp"
#include "engine/explain/starts_by.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/plan/pool_snapshot.hpp"
#include "engine/preemption/protection.hpp"
#include "engine/preemption/rules.hpp"
#include "engine/state/state.hpp"
#include "engine/status.hpp"

namespace allot {

using engine::Entry;
using engine::LiveRun;
using engine::Phase;
using engine::State;

namespace {

const Entry* waiting(const State& state, JobId job) {
  const Entry* entry = state.find(job);
  return entry != nullptr && (!entry->run || state[*entry->run].phase == Phase::claimed) ? entry : nullptr;
}

}  // namespace

Engine::Engine(Policy policy, Cluster cluster, Time now, const Saved& saved, Mode mode)
    : state_{std::make_unique<State>(std::move(policy), std::move(cluster), now, saved, mode)} {}
Engine::Engine(const Engine& other) : state_{std::make_unique<State>(*other.state_)} {}
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(const Engine& other) { return *this = Engine{other}; }
Engine& Engine::operator=(Engine&& other) noexcept = default;
Engine::~Engine() = default;

Time Engine::remembers_since(const Policy& policy, Time now) {
  Time since = now - std::max<Duration>(2 * policy.window, std::chrono::days{1});
  for (const Team* team : policy.all_teams()) {
    if (!team->budget) continue;
    const auto* period = std::get_if<Period>(&team->budget->per);
    const Span span = period != nullptr ? period_around(now, *period, policy.zone) : std::get<Span>(team->budget->per);
    since = std::min(since, span.from);
  }
  return since;
}

std::variant<Job, Refusal> Engine::admit(JobId id, JobRequest request, Time now, Authority authority) const {
  return engine::admit(*state_, id, std::move(request), std::max(now, state_->now()), authority);
}

void Engine::submit(Job job) {
  state_->advance(job.submitted);
  state_->add(std::move(job));
}

std::vector<JobId> Engine::withdraw(JobId job, Time now) {
  state_->advance(now);
  if (const Entry* entry = state_->find(job); entry != nullptr && entry->run)
    state_->drop_claim((*state_)[*entry->run].id());
  return state_->remove(job, /*finished=*/false);
}

void Engine::set_on_hold(JobId job, bool on_hold, Time now) {
  Job amended = *(*state_)[job].job;
  amended.on_hold = on_hold;
  state_->advance(now);
  state_->amend(std::move(amended));
}

void Engine::set_waits_for(JobId job, std::string what, Time now) {
  Job amended = *(*state_)[job].job;
  amended.waits_for = std::move(what);
  state_->advance(now);
  state_->amend(std::move(amended));
}

Run Engine::adopt(JobId job, std::vector<Part> parts, Time now) {
  state_->advance(now);
  const LiveRun& run = state_->adopt(job, std::move(parts));
  engine::drop_claims_beside(*state_, run);
  return run.record;
}

std::optional<Refusal> Engine::check_priority(JobId job, int priority, Authority authority) const {
  JobRequest request = (*state_)[job].job->request;
  request.priority = priority;
  return engine::check_priority(state_->layout(), request, authority);
}

std::optional<Refusal> Engine::set_priority(JobId job, int priority, Authority authority, Time now) {
  if (auto refusal = check_priority(job, priority, authority)) return refusal;
  Job amended = *(*state_)[job].job;
  amended.request.priority = priority;
  state_->advance(now);
  state_->amend(std::move(amended));
  return std::nullopt;
}

Run Engine::stop(RunId run, Outcome outcome, Time now) {
  state_->advance(now);
  const LiveRun& live = (*state_)[run];
  // A scaler repeats its orders at every decision, whereas a person who asks again means it.
  if (outcome == Outcome::scaled && live.spared_until() > state_->now()) return live.record;
  if (live.phase == Phase::running || outcome == Outcome::cancelled) state_->stop(run, outcome);
  return live.record;
}

std::optional<Run> Engine::spare(RunId run, Time until, Time now) {
  const LiveRun* live = state_->find(run);
  if (live == nullptr || live->stays() || live->record.outcome == Outcome::cancelled) return std::nullopt;
  state_->advance(now);
  state_->spare(run, until);
  engine::drop_claims_beside(*state_, *live);
  return live->record;
}

std::optional<Aftermath> Engine::end_run(RunId run, Exit exit, Time now) {
  const LiveRun* live = state_->find(run);
  if (live == nullptr || live->phase == Phase::claimed) return std::nullopt;
  state_->advance(now);
  return engine::end_run(*state_, run, exit);
}

bool Engine::set_idle(RunId run, std::optional<Time> since, Time now) {
  const LiveRun* live = state_->find(run);
  if (live == nullptr || live->idle_since == since) return false;
  state_->advance(now);
  state_->set_idle(run, since);
  return true;
}

std::optional<Run> Engine::note_save(RunId run, Time time, Time now) {
  const LiveRun* live = state_->find(run);
  if (live == nullptr || live->phase == Phase::claimed || !live->job->terms.resumable) return std::nullopt;
  const Run& record = live->record;
  time = std::min(time, std::max(now, state_->now()));
  if (time <= unsaved_since(record)) return std::nullopt;
  state_->advance(now);
  state_->note_save(run, engine::save_at(*live, time, state_->now()));
  return record;
}

Run Engine::force(RunId run, std::optional<Time> from, Time now) {
  state_->advance(now);
  state_->force(run, from);
  return (*state_)[run].record;
}

void Engine::set_peaks(const std::string& service, std::shared_ptr<const DemandPeaks> peaks, Time now) {
  const DemandPeaks* known = state_->peaks(service);
  if (known == peaks.get() || (known != nullptr && peaks && *known == *peaks)) return;
  state_->advance(now);
  state_->set_peaks(service, std::move(peaks));
}

void Engine::amend(Job job, Time now) {
  state_->advance(now);
  state_->amend(std::move(job));
}

bool Engine::update(Policy policy, Cluster cluster, Time now) {
  state_->advance(now);
  return state_->update(std::move(policy), std::move(cluster));
}

void Engine::set_outages(std::vector<Outage> outages, Time now) {
  state_->advance(now);
  state_->set_outages(std::move(outages));
}

void Engine::set_taken(std::string_view node, const Resources& taken, Time now) {
  const std::optional<engine::NodeIndex> index = state_->layout().find_node(node);
  if (!index || state_->occupancy().taken()[*index] == taken) return;
  state_->advance(now);
  state_->set_taken(*index, taken);
}

void Engine::set_plan(PoolPlan plan, Time now) {
  const auto planning = std::ranges::find(policy().planned_pools, plan.pool, &Planning::pool);
  const std::optional<engine::PoolIndex> pool = state_->layout().find_pool(plan.pool);
  if (planning == policy().planned_pools.end() || !pool) return;
  state_->advance(now);
  state_->set_advice(*pool, {state_->layout(), *planning, std::move(plan), state_->now()});
}

Decisions Engine::decide(Time now) { return engine::decide(*state_, now); }
bool Engine::is_due(Time now) const { return std::max(now, state_->now()) >= state_->wake(); }

PoolSnapshot Engine::snapshot(std::string_view pool, std::size_t most_jobs, Time now) {
  state_->advance(now);
  return engine::snapshot(*state_, pool, most_jobs);
}

std::uint64_t Engine::work() const { return state_->work(); }

const Policy& Engine::policy() const { return state_->layout().policy(); }
const Cluster& Engine::cluster() const { return state_->cluster(); }

const Job* Engine::find(JobId job) const {
  const Entry* entry = state_->find(job);
  return entry == nullptr ? nullptr : entry->job.get();
}

const Run* Engine::run_of(JobId job) const {
  const Entry* entry = state_->find(job);
  if (entry == nullptr || !entry->run || waiting(*state_, job) != nullptr) return nullptr;
  return &(*state_)[*entry->run].record;
}

std::vector<Claim> Engine::claims() const {
  std::vector<Claim> claims;
  for (const RunId id : state_->claims()) {
    const LiveRun& claim = (*state_)[id];
    claims.push_back({claim.record, claim.victims, claim.due});
  }
  return claims;
}

std::vector<Earmark> Engine::earmarks() const {
  std::vector<Earmark> earmarks;
  for (const engine::PoolInfo& pool : state_->layout().pools()) {
    for (const engine::LiveEarmark& earmark : state_->earmarks(pool.index))
      earmarks.push_back(engine::stored_form(state_->layout(), pool.index, earmark));
  }
  return earmarks;
}

std::vector<const Job*> Engine::jobs() const { return state_->jobs(); }
std::size_t Engine::job_count() const { return state_->job_count(); }

std::vector<const Run*> Engine::runs() const {
  std::vector<const Run*> runs;
  runs.reserve(state_->runs().size());
  for (const LiveRun& run : state_->runs().all()) {
    if (run.phase != Phase::claimed) runs.push_back(&run.record);
  }
  return runs;
}

std::vector<PlanStatus> Engine::plans() const { return engine::plan_statuses(*state_); }

std::optional<Reason> Engine::reason(JobId job) const {
  const Entry* entry = waiting(*state_, job);
  return entry == nullptr ? std::nullopt : std::optional{engine::reason_for(*state_, *entry)};
}

std::optional<Time> Engine::starts_by(JobId job) const {
  const Entry* entry = waiting(*state_, job);
  return entry == nullptr ? std::nullopt : engine::starts_by(*state_, *entry);
}

std::optional<Explanation> Engine::explain(JobId job, Time now) const {
  const Entry* entry = waiting(*state_, job);
  if (entry == nullptr) return std::nullopt;
  Explanation explanation{.reason = engine::reason_for(*state_, *entry)};
  engine::list_jobs_ahead(*state_, *entry, explanation);
  explanation.estimate = engine::estimate_start(*state_, *entry, explanation.reason, now);
  explanation.advice = engine::advise(*state_, *entry, explanation.reason);
  return explanation;
}

std::vector<StartForecast> Engine::start_forecasts(Time now) const { return engine::start_forecasts(*state_, now); }

std::vector<WorkAtStake> Engine::work_at_stake(Time now) const {
  return engine::work_at_stake(*state_, std::max(now, state_->now()));
}

std::vector<LateGuarantee> Engine::late_guarantees() const { return engine::late_guarantees(*state_); }

bool Engine::is_borrowing(RunId run) const {
  const LiveRun& live = (*state_)[run];
  return live.charged() && engine::is_borrowing(*state_, live, state_->layout()[live.team].lineage.size() - 1, {});
}

std::vector<TeamStatus> Engine::teams(Time now) const { return engine::team_statuses(*state_, now); }
std::vector<NodeStatus> Engine::nodes(Time now) const { return engine::node_statuses(*state_, now); }

}  // namespace allot
