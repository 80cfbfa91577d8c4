#include "simulator/simulation.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace allot {
namespace {

/// Longer than any calendar or budget takes to come round. Jobs that got nowhere in this time never will.
constexpr Duration hopeless_after = std::chrono::days{100};

std::vector<JobId> in_order_of_arrival(std::span<const TraceJob> trace) {
  std::vector<JobId> ids;
  ids.reserve(trace.size());
  for (std::int64_t row = 1; row <= std::ssize(trace); ++row) ids.push_back(JobId{row});
  std::ranges::stable_sort(ids, {}, [&](JobId id) { return trace[number(id) - 1].submit; });
  return ids;
}

/// Runs are large, so each is moved once.
void sort_by_start(std::vector<Run>& runs) {
  std::vector<std::tuple<Time, RunId, std::size_t>> order;
  order.reserve(runs.size());
  for (const Run& run : runs) order.emplace_back(run.start, run.id, order.size());
  std::ranges::sort(order);
  for (std::size_t first = 0; first < runs.size(); ++first) {
    if (std::get<2>(order[first]) == first) continue;
    Run displaced = std::move(runs[first]);
    std::size_t place = first;
    for (std::size_t from = 0; (from = std::exchange(std::get<2>(order[place]), place)) != first; place = from)
      runs[place] = std::move(runs[from]);
    runs[place] = std::move(displaced);
  }
}

/// Maintenance is known ahead; drains and failures are not.
std::vector<Outage> known_at(std::vector<Outage> outages, Time now) {
  std::erase_if(outages, [&](const Outage& outage) {
    return outage.until <= now || (outage.kind != OutageKind::maintenance && outage.from > now);
  });
  return outages;
}

Time first_of(Time job, Time demand) { return job == never && demand == never ? Time{} : std::min(job, demand); }

Time latest_date(const Policy& policy, const std::vector<Outage>& outages, Time latest) {
  const auto note = [&](Time from, Time until) { latest = std::max(latest, until == never ? from : until); };
  for (const Outage& outage : outages) note(outage.from, outage.until);
  for (const Reservation& reservation : policy.reservations) note(reservation.when.from, reservation.when.until);
  for (const Team* team : policy.all_teams()) {
    for (const Amount* rules : {&team->guarantee, &team->limit, &team->per_user.limit}) {
      for (const AmountRule& rule : *rules) note(rule.when.from, rule.when.until);
    }
  }
  return latest;
}

}  // namespace

Simulation::Simulation(Policy policy, Cluster cluster, std::span<const TraceJob> trace,
                       const SimulationOptions& options)
    : trace_{trace},
      options_{options},
      outages_{cluster.outages},
      arrivals_{in_order_of_arrival(trace)},
      demand_{options.demand},
      scaler_{policy},
      begins_{std::min(first_of(trace.empty() ? never : traced(arrivals_.front()).submit, demand_.begins()),
                       options.until.value_or(never))},
      now_{begins_},
      last_news_{latest_date(policy, outages_, trace.empty() ? Time{} : traced(arrivals_.back()).submit)} {
  last_news_ = std::max(last_news_, demand_.ends());
  if (!policy.services.empty()) scales_at_ = begins_;
  cluster.outages = known_at(outages_, now_);
  engine_ = std::make_unique<Engine>(std::move(policy), std::move(cluster), now_, Saved{}, options.mode);
  strategy_ = make_strategy(options.strategy, *engine_, scaler_, now_, options.advise);
  for (const Outage& outage : outages_) {
    if (outage.from > now_) outage_begins_.insert(outage.from);
  }
  jobs_.reserve(trace.size());
  ended_.reserve(2 * trace.size());
  for (const TraceJob& job : trace) {
    jobs_.push_back({{next_id(), job.request.team, job.request.resources.gpus, job.submit}});
  }
  if (options.strategy != StrategyKind::share) reserve_peaks();
}

bool Simulation::step() {
  const Time next = next_instant();
  if (next == never || next > options_.until.value_or(never) || (!options_.until && is_hopeless(next))) return false;
  now_ = next;
  end_runs();
  if (now_ == options_.until) return false;
  make_saves();
  change_outages();
  admit_arrivals();
  scale();
  decisions_ = strategy_->decide(now_);
  carry_out();
  return true;
}

Time Simulation::next_instant() const {
  if (closed_ == trace_.size() && now_ >= demand_.ends()) return never;
  Time next = std::min({decisions_.wake, scales_at_, demand_.next(now_)});
  if (arrived_ < arrivals_.size()) next = std::min(next, traced(arrivals_[arrived_]).submit);
  if (!outage_begins_.empty()) next = std::min(next, *outage_begins_.begin());
  if (!ends_.empty()) next = std::min(next, ends_.begin()->first);
  if (!go_idle_.empty()) next = std::min(next, go_idle_.begin()->first);
  if (!saves_.empty()) next = std::min(next, saves_.begin()->first);
  return next;
}

bool Simulation::is_hopeless(Time next) const {
  return next > last_news_ + hopeless_after && std::ranges::none_of(active_, [&](const auto& item) {
           const Progress& job = jobs_[number(item.second.run.job) - 1];
           return !is_replica(job.result.id) && job.result.useful + work_done(item.second, next) > job.furthest;
         });
}

Duration Simulation::work_done(const Active& active, Time time) {
  return std::max(std::min(time, active.run.stop.value_or(never)) - active.works_from, Duration{});
}

Duration Simulation::work_kept(const Active& active, Exit exit) const {
  const Duration work = work_done(active, now_);
  const JobRequest& request = traced(active.run.job).request;
  if (exit == Exit::succeeded) return work;
  const Saving saving = jobs_[number(active.run.job) - 1].saving;
  if (saving == Saving::none) return {};
  if (request.checkpoint_every) return work - (work % *request.checkpoint_every);
  return exit == Exit::stopped && request.checkpoints.value_or(true) ? work : Duration{};
}

void Simulation::make_saves() {
  while (!saves_.empty() && saves_.begin()->first <= now_) {
    const RunId id = saves_.extract(saves_.begin()).value().second;
    engine_->note_save(id, now_, now_);
    expect_save(active_.at(id), now_);
  }
}

void Simulation::expect_save(Active& active, Time after) {
  if (progress_of(active.run.job).saving != Saving::periodically || options_.strategy != StrategyKind::share) return;
  active.saves = after + traced(active.run.job).request.checkpoint_every.value();
  if (active.saves < active.ends) saves_.emplace(active.saves, active.run.id);
}

void Simulation::end_runs() {
  while (!ends_.empty() && ends_.begin()->first <= now_) {
    const RunId id = ends_.begin()->second;
    end_run(id, active_.at(id).run.stop ? Exit::stopped : Exit::succeeded);
  }
  for (; !go_idle_.empty() && go_idle_.begin()->first <= now_; go_idle_.erase(go_idle_.begin())) {
    if (active_.contains(go_idle_.begin()->second)) strategy_->set_idle(go_idle_.begin()->second, now_);
  }
}

void Simulation::end_run(RunId id, Exit exit) {
  const Active active = std::move(active_.extract(id).mapped());
  ends_.erase({active.ends, id});
  saves_.erase({active.saves, id});
  Aftermath aftermath = strategy_->end_run(id, exit, now_);

  Progress& job = progress_of(active.run.job);
  job.result.state = aftermath.state;
  if (is_replica(active.run.job)) {
    scaler_.note_end(aftermath.run);
    ended_.push_back(std::move(aftermath.run));
    return;
  }
  const Duration reached = job.result.useful + work_done(active, now_);
  if (reached > job.furthest) {
    job.furthest = reached;
    last_news_ = std::max(last_news_, now_);
  }
  // The engine cannot tell work from the time that a restart takes.
  aftermath.run.lost = work_done(active, now_) - work_kept(active, exit);
  job.result.useful = reached - aftermath.run.lost;
  if (has_ended(aftermath.state)) close(active.run.job, aftermath.state);
  for (const JobId dropped : aftermath.dropped) close(dropped, JobState::cancelled);
  ended_.push_back(std::move(aftermath.run));
}

void Simulation::change_outages() {
  if (outage_begins_.erase(now_) == 0) return;
  strategy_->set_outages(known_at(outages_, now_), now_);
  for (const Outage& outage : outages_) {
    if (outage.kind != OutageKind::failure || outage.from != now_) continue;
    std::vector<RunId> lost;
    for (const auto& [id, active] : active_) {
      // A run that was told to stop has already kept its progress.
      if (!active.run.stop && active.run.is_on_any(outage.nodes)) lost.push_back(id);
    }
    for (const RunId id : lost) end_run(id, Exit::node_failed);
  }
}

void Simulation::admit_arrivals() {
  while (arrived_ < arrivals_.size() && traced(arrivals_[arrived_]).submit <= now_) arrive(arrivals_[arrived_++]);
}

void Simulation::arrive(JobId id) {
  Progress& progress = progress_of(id);
  progress.arrived = true;
  JobRequest request = traced(id).request;
  if (!request.checkpoints && options_.checkpoints) request.checkpoints = true;
  if (request.checkpoint_every) request.checkpoints = false;  // In a trace it says that the job saves only by itself.
  request.saves_on_time = true;
  request.after.erase_if([&](JobId earlier) { return job(earlier).state == JobState::finished; });
  const bool is_doomed =
      std::ranges::any_of(request.after, [&](JobId earlier) { return has_ended(job(earlier).state); });

  std::variant<Job, Refusal> verdict = engine_->admit(id, std::move(request), now_);
  std::optional<Refusal> refusal;
  if (auto* admitted = std::get_if<Job>(&verdict)) {
    progress.grace = admitted->terms.grace;
    progress.saving = saving_of(*admitted);
    if (!is_doomed) refusal = strategy_->submit(std::move(*admitted), traced(id).duration);
  } else {
    refusal = std::get<Refusal>(verdict);
  }
  if (!refusal && !is_doomed) return;
  if (refusal) progress.result.refusal = refusal->message;
  close(id, JobState::cancelled);
  for (const JobId dropped : strategy_->withdraw(id, now_)) close(dropped, JobState::cancelled);
}

void Simulation::close(JobId id, JobState state) {
  progress_of(id).result.state = state;
  progress_of(id).result.ended = now_;
  ++closed_;
}

void Simulation::scale() {
  if (engine_->policy().services.empty()) return;
  demand_.play(scaler_, now_);
  scales_at_ = never;
  if (options_.strategy != StrategyKind::share) return;
  const auto withdraw = [&](JobId job) {
    strategy_->withdraw(job, now_);
    progress_of(job).result.state = JobState::cancelled;
  };
  const ReplicaKeeper keeper{.next_id = [&] { return next_id(); },
                             .submit = [&](const Job& job) { add_replica(job); },
                             .withdraw = withdraw,
                             .stop = [&](RunId run, Outcome why) { tell_to_stop(engine_->stop(run, why, now_)); }};
  scales_at_ = scaler_.scale(*engine_, keeper, now_).wake;
}

/// As clusters do that cannot follow demand. These replicas are never stopped, and come back after a failure.
void Simulation::reserve_peaks() {
  for (const Service& service : engine_->policy().services) {
    for (int missing = demand_.peak_of(service); missing > 0; --missing) {
      std::variant<Job, Refusal> verdict = engine_->admit(next_id(), service.replica, now_, Authority::administrator);
      if (auto* job = std::get_if<Job>(&verdict)) {
        job->terms.resumable = true;
        add_replica(*job);
      }
    }
  }
}

void Simulation::add_replica(const Job& job) {
  jobs_.push_back({.result = {job.id, job.request.team, job.gpus(), now_}, .grace = job.terms.grace});
  replicas_.push_back(job.request.service);
  jobs_.back().result.state = strategy_->submit(job, {}) ? JobState::cancelled : JobState::waiting;
}

void Simulation::carry_out() {
  for (const Run& run : decisions_.starts) {
    JobResult& job = progress_of(run.job).result;
    job.state = JobState::running;
    job.started = job.started.value_or(now_);
    if (is_replica(run.job)) {
      active_.emplace(run.id, Active{run, now_, never});
      scales_at_ = now_;
      continue;
    }
    const Time works_from = now_ + (run.attempt > 1 ? options_.restart_cost : Duration{});
    const Time ends = works_from + (traced(run.job).duration - job.useful);
    expect_save(active_.emplace(run.id, Active{run, works_from, ends}).first->second, works_from);
    ends_.emplace(ends, run.id);
    if (const auto idle_after = traced(run.job).idle_after) go_idle_.emplace(now_ + *idle_after, run.id);
  }
  for (const Run& run : decisions_.demotions) active_.at(run.id).run = run;
  for (const Run& run : decisions_.stops) {
    tell_to_stop(run);
    if (is_replica(run.job)) scales_at_ = now_;
  }
}

void Simulation::tell_to_stop(const Run& run) {
  Active& active = active_.at(run.id);
  progress_of(run.job).result.state = JobState::stopping;
  ends_.erase({active.ends, run.id});
  saves_.erase({active.saves, run.id});
  active.run = run;
  active.ends = now_ + std::min(options_.stop_cost, progress_of(run.job).grace);
  ends_.emplace(active.ends, run.id);
}

double Simulation::progress() const {
  return trace_.empty() ? 1 : static_cast<double>(arrived_ + closed_) / static_cast<double>(2 * trace_.size());
}

ReplayResult Simulation::finish() && {
  while (step()) {
  }
  Time end = options_.until.value_or(active_.empty() ? begins_ : now_);
  if (!options_.until && !ended_.empty()) end = std::max(end, ended_.back().end.value_or(end));
  if (!options_.until && !arrivals_.empty()) end = std::max(end, traced(arrivals_.back()).submit);
  if (!options_.until) end = std::max(end, demand_.ends());

  ReplayResult result{.span = {begins_, end}, .runs = std::move(ended_)};
  for (auto& [id, active] : active_) {
    progress_of(active.run.job).result.useful += work_done(active, end);
    active.run.end = end;
    result.runs.push_back(std::move(active.run));
  }
  sort_by_start(result.runs);
  for (Progress& job : jobs_) {
    if (job.arrived) result.jobs.push_back(std::move(job.result));
  }
  return result;
}

}  // namespace allot
