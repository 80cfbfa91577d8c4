#include "server/scheduler.hpp"

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "formats/policy_file.hpp"
#include "model/errors.hpp"
#include "model/reservations.hpp"
#include "model/unsaved_work.hpp"
#include "server/forced_stops.hpp"
#include "server/job_events.hpp"
#include "server/job_names.hpp"
#include "server/log.hpp"
#include "server/manager/intake.hpp"
#include "server/manager/outside_request.hpp"
#include "server/manager/shadow.hpp"
#include "server/notices/log_notices.hpp"
#include "server/notices/loss_words.hpp"
#include "server/requests/request_life.hpp"
#include "server/services/foresight.hpp"
#include "server/upkeep/setback.hpp"
#include "server/views.hpp"
#include "store/annals.hpp"

namespace allot::server {
namespace {

/// How soon a lost run or a jump of the clock is noticed, and a failed order is repeated.
constexpr Duration longest_sleep = std::chrono::seconds{1};

/// For how long a run is left alone once the back end has refused to stop it.
constexpr Duration reprieve = std::chrono::minutes{1};

/// It outlasted its grace, so it has not saved as it said that it would.
bool was_killed(const JobRecord& record, const Run& run, const RunEnd& end) {
  return end.exit_code == 128 + SIGKILL && end.time + Clock::tolerance >= run.stop.value() + record.job.terms.grace;
}

/// Of a job that is not resumable, whose run a restore or a repair has cut short.
bool starts_over(const Store& store, const Run& run, const RunEnd& end) {
  return end.again && setback_that_ended(store, run.id);
}

Exit exit_of(const JobRecord& record, const Run& run, const RunEnd& end) {
  if (run.outcome == Outcome::cancelled || end.cause == Outcome::time_limit) return Exit::stopped;
  if (end.again) return Exit::retry;
  if (end.cause == Outcome::node_failed) return Exit::node_failed;
  // A command whose GPU has failed usually crashes before the order to stop reaches it.
  if (run.outcome == Outcome::node_failed && end.exit_code != 0 && !end.done) return Exit::node_failed;
  if (end.told_to_stop && !end.done)
    return run.stop && !was_killed(record, run, end) ? Exit::stopped : Exit::node_failed;
  if (!end.exit_code) return Exit::node_failed;
  if (end.exit_code == 0) return Exit::succeeded;
  return record.retries_used < record.retries ? Exit::retry : Exit::failed;
}

}  // namespace

std::string backend_name(Backend& backend) {
  return backend.manager() == nullptr ? "local" : backend.manager()->name();
}

Policy with_orders(Policy policy, const Orders& orders, Time now) {
  for (const Reservation& reservation : orders.reservations) {
    if (reservation.when.until > now) policy.reservations.push_back(reservation);
  }
  for (const TopUp& top_up : orders.top_ups) {
    const Team* team = policy.find(top_up.team);
    if (team != nullptr && team->budget) policy.top_ups.push_back(top_up);
  }
  return policy;
}

Scheduler::Scheduler(Store& store, Backend& backend, Clock::Source clock)
    : store_{store}, backend_{backend}, clock_{std::move(clock), store} {
  if (Manager* manager = backend.manager()) {
    intake_ = std::make_unique<Intake>(*this, *manager);
    if (manager->observes()) shadow_ = std::make_unique<Shadow>();
  }
}

Scheduler::~Scheduler() = default;

void Scheduler::read_clock() {
  const Duration before = clock_.skew();
  clock_.read(nothing_runs_);
  const Duration jump = clock_.skew() - before;
  if (std::chrono::abs(jump) <= 2 * Clock::tolerance || clock_.skew() == Duration{}) return;
  log_error(fmt::format("the system's clock is {} {} the server's, which goes on as it was",
                        roughly(std::chrono::abs(clock_.skew())), clock_.skew() > Duration{} ? "ahead of" : "behind"));
}

void Scheduler::catch_up_with_clock() {
  const Duration leap = clock_.skew();
  clock_.catch_up(store_);
  forget_what_is_not_stored();
  log_info(fmt::format("the server's clock leaps {} to the system's; no run is charged for that", roughly(leap)));
}

Policy Scheduler::stored_policy() const {
  const PolicyVersion version = store_.policy_in_force().value();
  return parse_policy(version.text, version.source);
}

Engine Scheduler::build_engine(Policy policy, const Orders& orders, Time time) const {
  Saved saved{.runs = store_.runs_that_count(Engine::remembers_since(policy, time)),
              .claims = store_.claims(),
              .earmarks = store_.earmarks(),
              .last_run = store_.last_run_id()};
  std::set<JobId> unended;
  for (JobRecord& record : store_.jobs({.since = never})) {
    std::erase_if(record.job.request.after, [&](JobId earlier) { return !unended.contains(earlier); });
    unended.insert(record.job.id);
    saved.jobs.push_back(std::move(record.job));
  }
  Cluster cluster = backend_.cluster();
  cluster.outages.insert(cluster.outages.end(), orders.outages.begin(), orders.outages.end());
  policy = place_reservations(with_orders(std::move(policy), orders, time), cluster);
  policy = AmendedPolicy{std::move(policy), cluster, time, orders.exceptions}.in_force();
  return Engine{std::move(policy), std::move(cluster), time, saved};
}

Engine Scheduler::engine_under(Policy policy, const Orders& orders) const {
  return build_engine(std::move(policy), orders, now());
}

void Scheduler::rebuild_engine() {
  engine_ = engine_under(stored_policy(), store_.orders());
  withdraw_lapsed_force(*this);
  annals_are_behind_ = true;
  if (foresight_ && foresight_->policy_version() != store_.policy_in_force().value().version) foresight_.reset();
  if (intake_) intake_->reconsider_under_new_rules();
}

void Scheduler::forget_what_is_not_stored() {
  engine_.reset();
  foresight_.reset();
  annals_are_behind_ = true;
  if (intake_) intake_->start_over();
  wake_ = now();
}

Foresight& Scheduler::foresight() {
  if (!foresight_) foresight_ = std::make_unique<Foresight>(store_, engine(), backend_);
  return *foresight_;
}

Engine& Scheduler::engine() {
  // It takes up where the last one left off, so that runs which ended meanwhile are charged to their true ends.
  if (!engine_) engine_ = build_engine(stored_policy(), store_.orders(), store_.clock().value_or(now()));
  return *engine_;
}

Duration Scheduler::advance() {
  Duration sleep = longest_sleep;
  try {
    const bool has_news = intake_ && intake_->listen();
    const Listing listing = backend_.list();
    saves_.listen();
    read_clock();
    const std::vector<Dispatch::Ended> ended = dispatch_.ended_runs(listing);
    if (ended.empty() && clock_.is_due_to_catch_up()) catch_up_with_clock();
    if (has_news || saves_.has_news() || !ended.empty() || now() >= wake_) {
      change([&] {
        for (const auto& [run, end] : ended) record_end(run, end);
        saves_.record_all();
        // So that the work that they lost does not count towards their time limits.
        if (std::ranges::any_of(ended, [&](const auto& one) { return starts_over(store_, one.run, one.end); })) {
          rebuild_engine();
        }
      });
      saves_.settle();
    }
    write_lines();
    nothing_runs_ = engine().runs().empty();
    dispatch_.reconcile(listing);
    if (intake_) intake_->give_orders();
    delays_.tend();
    read_clock();
    sleep = std::clamp(wake_ - now(), Duration{1}, longest_sleep);
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  for (const std::string& line : std::exchange(news_, {})) log_info(line);
  return sleep;
}

void Scheduler::write_lines() {
  for (const auto& [job, words] : std::exchange(lines_, {})) {
    try {
      if (!shadow_) say_in_log(*this, record_of(job), words);
    } catch (const std::exception& error) {
      log_error(error.what());  // A full disk must not hold up the orders.
    }
  }
}

void Scheduler::together(const std::function<void()>& work) {
  const std::int64_t changes = changes_;
  const std::size_t news = news_.size();
  const std::size_t lines = lines_.size();
  try {
    store_.transaction(work);
  } catch (...) {
    news_.resize(news);
    lines_.resize(lines);
    if (changes_ != changes) forget_what_is_not_stored();
    throw;
  }
}

void Scheduler::change(const std::function<void()>& edit) {
  foresight();  // It and the engine are built from the store as it is before the edit.
  together([&] {
    ++changes_;
    edit();
    decide();
  });
}

void Scheduler::observe(const std::string& service, double demand) {
  change([&] { foresight().observe(service, {.time = now(), .demand = demand}); });
}

void Scheduler::announce(Event event) {
  event.time = now();
  store::Events{store_.database()}.add(event);
  if (event.kind != EventKind::job_submitted) news_.push_back(std::move(event.message));
}

void Scheduler::keep_annals() {
  store::Annals annals{store_.database()};
  Orders orders = store_.orders();
  orders.outages = engine().cluster().outages;
  annals.note(now(), orders);
  annals.note(now(), engine().cluster().nodes);
}

void Scheduler::decide() {
  turn_requests(*this);
  if (intake_) {
    intake_->settle();
  } else {
    for (const Node& node : backend_.cluster().nodes) engine().set_taken(node.name, node.taken, now());
  }
  if (intake_ && !intake_->is_in_touch()) {
    wake_ = never;  // The end of the trouble is news.
  } else {
    shadow_ ? decide_in_the_shadow() : decide_for_real();
  }
  store_.put(engine().claims());
  store_.put(engine().earmarks());
  if (std::exchange(annals_are_behind_, false)) {
    restate_requests(*this);
    keep_annals();
  }
  wake_ = std::min(wake_, store::Requests{store_.database()}.next_due());
  clock_.save(store_);
}

void Scheduler::decide_in_the_shadow() {
  Engine copy = engine();
  foresight().plan(copy, now());
  wake_ = shadow_->decide(std::move(copy), now());
  for (const JobId job : shadow_->news()) {
    announce(wish_event(*engine().find(job), shadow_->wishes().at(job).run, phrasing_for(*this)));
  }
}

void Scheduler::decide_for_real() {
  foresight().prepare(*this);
  const Decisions decisions = engine().decide(now());
  for (const JobId id : decisions.released) {
    const Job* released = engine().find(id);
    if (released == nullptr) continue;
    JobRecord job = record_of(id);
    job.job.ready_since = released->ready_since;
    store_.put(job);
  }
  for (const Run& run : decisions.demotions) store_.put(run);
  for (const Run& run : decisions.starts) record(run, JobState::running);
  for (const IdleWarning& warning : decisions.warnings) {
    const Run& run = *engine().run_of(warning.job);
    store_.put(run);
    announce(idle_event(*engine().find(warning.job), run, warning.ends, now()));
  }
  for (const Run& run : decisions.stops) record(run, JobState::stopping);
  wake_ = std::min(decisions.wake, foresight().wake(engine(), decisions, now()));
}

void Scheduler::record(const Run& run, JobState state) {
  JobRecord job = record_of(run.job);
  const bool is_news = std::exchange(job.state, state) != state;
  store_.put(job);
  store_.put(run);
  nothing_runs_ = false;
  if (!is_news) return;
  announce(state == JobState::running ? started_event(job.job, run) : stopped_event(job.job, run));
  if (state == JobState::running) open_log(job.job, run);
}

void Scheduler::open_log(const Job& job, const Run& run) {
  if (run.attempt == 1) {
    backend_.remove_log(job.id);  // Whatever is there is another job's.
    return;
  }
  const std::vector<RunRecord> runs = store_.runs_of(run.job);
  const auto before = std::ranges::find(runs, run.attempt - 1, [](const RunRecord& one) { return one.run.attempt; });
  if (before != runs.end() && was_interrupted(before->run)) tell(run.job, resume_in_words(job, before->run, run));
}

void Scheduler::stop(RunId run, Outcome outcome) {
  if (const Run told = engine().stop(run, outcome, now()); told.stop) record(told, JobState::stopping);
}

void Scheduler::withdraw(JobRecord record, std::string message) {
  record.state = JobState::cancelled;
  record.ended = now();
  record.message = std::move(message);
  store_.put(record);
  announce(withdrawn_event(record));
  record_dropped(engine().withdraw(record.job.id, now()), record);
  if (intake_) intake_->reconsider(record.job.id);
}

void Scheduler::record_end(Run run, const RunEnd& end) {
  const Time time = std::min(end.time, now());
  saves_.record_last(run.id, time);
  JobRecord job = record_of(run.job);
  const bool by_ctrl_c =
      !run.stop && end.exit_code == 128 + SIGINT && store_.command(job.command).input == Input::terminal;
  if (by_ctrl_c) {
    run = engine().stop(run.id, Outcome::cancelled, time);
    job.message = "Ctrl-C cancelled it";
  } else if (end.cause && (!run.stop || end.cause == Outcome::cancelled)) {
    const bool is_news = run.outcome != Outcome::cancelled && end.cause == Outcome::cancelled;
    if (is_news) job.message = fmt::format("it was cancelled in {}", title_of(intake_->manager()));
    run = engine().stop(run.id, *end.cause, time);
  }

  const Exit exit = exit_of(job, run, end);
  if (exit == Exit::retry && !end.again) ++job.retries_used;
  Aftermath aftermath = engine().end_run(run.id, exit, time).value();
  // An observer may hear of a whole run after it is over, when the engine's time has moved on.
  if (Run& ended = aftermath.run; shadow_ && *ended.end - time > Intake::tolerated_lag) {
    ended.end = std::max(time, ended.start);
    if (ended.stop) ended.stop = ended.end;
    intake_->note_backdated_run();
  }
  // The engine takes a run that is to be tried again for one that did no work.
  if (Run& ended = aftermath.run; starts_over(store_, run, end)) {
    ended.lost = unsaved_work(job.job, ended, ended.stop.value_or(*ended.end));
  }
  if (was_interrupted(aftermath.run)) {
    tell(run.job, stop_in_words(job.job, aftermath.run, why_ended(store_, aftermath.run, phrasing_for(*this))));
  }
  record_aftermath(std::move(job), aftermath, end.exit_code);
}

void Scheduler::record_aftermath(JobRecord job, const Aftermath& aftermath, std::optional<int> exit_code) {
  job.state = aftermath.state;
  if (has_ended(job.state)) {
    job.ended = aftermath.run.end;
    job.exit_code = exit_code;
  }
  store_.put(job);
  store_.put(aftermath.run, exit_code);
  foresight().note_end(job, aftermath.run);
  announce(run_ended_event(job, aftermath.run, exit_code));
  record_dropped(aftermath.dropped, job);
  if (intake_) intake_->reconsider(job.job.id);
}

void Scheduler::note_refused_start(RunId run, const std::string& why) {
  change([&] {
    const JobId job = engine().stop(run, Outcome::node_failed, now()).job;
    record_aftermath(record_of(job), engine().end_run(run, Exit::retry, now()).value(), std::nullopt);
    news_.push_back(fmt::format("run {} could not start: {}", number(run), why));
  });
}

void Scheduler::note_refused_stop(RunId run, const std::string& why) {
  change([&] {
    const std::optional<Run> spared = engine().spare(run, now() + reprieve, now());
    if (!spared) return;
    JobRecord job = record_of(spared->job);
    job.state = JobState::running;
    store_.put(job);
    store_.put(*engine().run_of(spared->job));
    news_.push_back(fmt::format("job {} goes on, since it may not be stopped: {}", label(job.job), why));
  });
}

void Scheduler::record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause) {
  for (const JobId id : dropped) {
    JobRecord job = record_of(id);
    job.state = JobState::cancelled;
    job.ended = cause.ended;
    job.message = dependency_message(cause);
    store_.put(job);
    announce(withdrawn_event(job));
  }
}

std::optional<Reason> Scheduler::reason_outside_the_engine(JobId job) {
  if (!intake_ || engine().find(job) == nullptr || engine().run_of(job) != nullptr) return std::nullopt;
  const std::string manager = title_of(intake_->manager());
  if (!intake_->trouble().empty())
    return reason::NotReady{fmt::format("{} to answer ({})", manager, intake_->trouble())};
  if (!shadow_ || !shadow_->wishes().contains(job)) return std::nullopt;
  return reason::NotReady{fmt::format("{} to start it; allot would {}", manager,
                                      wish_in_words(shadow_->wishes().at(job).run, phrasing_for(*this)))};
}

const Engine& Scheduler::deciding_engine() {
  return shadow_ && shadow_->engine() != nullptr ? *shadow_->engine() : engine();
}

std::optional<Reason> Scheduler::reason(JobId job) {
  if (std::optional<Reason> reason = reason_outside_the_engine(job)) return reason;
  return deciding_engine().reason(job);
}

std::optional<Explanation> Scheduler::explain(JobId job) {
  if (std::optional<Reason> reason = reason_outside_the_engine(job)) return Explanation{.reason = std::move(*reason)};
  return deciding_engine().explain(job, now());
}

void Scheduler::require_say() const {
  if (!shadow_) return;
  throw BadInput{
      fmt::format("this server only observes, and changes nothing; ask {} itself", title_of(intake_->manager()))};
}

JobRecord Scheduler::record_of(JobId job) const { return store_.job(job).value(); }

}  // namespace allot::server
