// The Scheduler's loop, its transactions, and the decision that ends each change.

#include "server/core/scheduler.hpp"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "model/errors.hpp"
#include "server/api/views.hpp"
#include "server/core/log.hpp"
#include "server/exceptions/request_lifecycle.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/external/observe_mode.hpp"
#include "server/external/outside_request.hpp"
#include "server/jobs/job_events.hpp"
#include "server/notifications/log_notices.hpp"
#include "server/services/autoscaler.hpp"

namespace allot::server {
namespace {

/// How soon a lost run or a jump of the clock is noticed, and a failed order is repeated.
constexpr Duration longest_sleep = std::chrono::seconds{1};

/// Stores since when these jobs are ready, or a slice of them if a large array was released. Says whether any are left
/// for the next call.
bool store_ready_since(Store& store, const Engine& engine, const std::vector<JobId>& released) {
  const std::string document = "released_jobs";
  auto left = Json::parse(store.document(document).value_or("[]")).get<std::vector<JobId>>();
  const bool were_some_left = !left.empty();
  left.insert(left.end(), released.begin(), released.end());
  for (std::size_t count = 0; count < BulkChange::slice_size && !left.empty(); ++count, left.pop_back()) {
    const Job* job = engine.find(left.back());
    if (job == nullptr) continue;
    JobRecord record = store.job(job->id).value();
    record.job.ready_since = job->ready_since;
    store.put(record);
  }
  if (were_some_left || !left.empty()) store.put_document(document, Json(left).dump());
  return !left.empty();
}

}  // namespace

std::string backend_name(Backend& backend) {
  return backend.manager() == nullptr ? "local" : backend.manager()->name();
}

Scheduler::Scheduler(Store& store, Backend& backend, Clock::Source clock)
    : store_{store}, backend_{backend}, clock_{std::move(clock), store} {
  if (Manager* manager = backend.manager()) {
    cluster_sync_ = std::make_unique<ClusterSync>(*this, *manager);
    if (manager->observes()) observe_mode_ = std::make_unique<ObserveMode>();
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

void Scheduler::forget_what_is_not_stored() {
  engine_.reset();
  autoscaler_.reset();
  stored_ = {};
  history_is_behind_ = history_lacks_nodes_ = true;
  if (cluster_sync_) cluster_sync_->start_over();
  wake_ = now();
}

Duration Scheduler::advance() {
  Duration sleep = longest_sleep;
  try {
    const bool has_news = cluster_sync_ && cluster_sync_->listen();
    const Listing listing = backend_.list();
    saves_.listen();
    read_clock();
    const std::vector<Dispatcher::Ended> ended = dispatcher_.ended_runs(listing);
    if (ended.empty() && clock_.is_due_to_catch_up()) catch_up_with_clock();
    if (has_news || has_backlog() || nodes_have_changed_ || !saves_.news().empty() || !ended.empty() ||
        now() >= wake_) {
      change([&] {
        record_ends_and_saves(ended);
        work_off_backlog();
      });
      saves_.settle();
    }
    write_lines();
    nothing_runs_ = engine().runs().empty();
    dispatcher_.reconcile(listing);
    if (cluster_sync_) cluster_sync_->give_orders();
    delays_.tend();
    read_clock();
    sleep = has_backlog() ? Duration{} : std::clamp(wake_ - now(), Duration{}, longest_sleep);
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  for (const std::string& line : std::exchange(news_, {})) log_info(line);
  return sleep;
}

void Scheduler::write_lines() {
  for (const auto& [job, words] : std::exchange(lines_, {})) {
    try {
      if (!observe_mode_) say_in_log(*this, record_of(job), words);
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
  if (is_changing_) {
    edit();
    return;
  }
  autoscaler();  // It and the engine are built from the store as it is before the edit.
  is_changing_ = true;
  const absl::Cleanup done = [this] { is_changing_ = false; };
  together([&] {
    ++changes_;
    edit();
    decide();
  });
}

void Scheduler::announce(Event event) {
  event.time = now();
  store::Events{store_.database()}.add(event);
  if (event.kind != EventKind::job_submitted) news_.push_back(std::move(event.message));
}

void Scheduler::audit(AuditEntry entry) {
  entry.time = now();
  store::Audit{database()}.add(entry);
}

void Scheduler::decide() {
  turn_requests(*this);
  if (!has_backlog()) follow_cluster();
  if (has_backlog() || (cluster_sync_ && cluster_sync_->is_settling())) {
    wake_ = now();  // No job may start in the place of one that the engine has yet to hear of.
  } else if (cluster_sync_ && !cluster_sync_->is_in_touch()) {
    wake_ = never;  // The end of the trouble is news.
  } else {
    observe_mode_ ? decide_as_observer() : decide_for_real();
  }
  store_claims_and_earmarks();
  if (std::exchange(history_is_behind_, false)) {
    restate_requests(*this);
    record_history();
  }
  wake_ = std::min(wake_, store::ExceptionRequests{store_.database()}.next_due());
  clock_.save(store_);
}

void Scheduler::store_claims_and_earmarks() {
  const auto store_if_new = [this](auto& stored, auto latest) {
    if (stored == latest) return;
    store_.put(latest);
    stored = std::move(latest);
  };
  store_if_new(stored_.claims, engine().claims());
  store_if_new(stored_.earmarks, engine().earmarks());
}

void Scheduler::decide_as_observer() {
  if (!observe_mode_->is_deciding()) {
    Engine copy = engine();
    autoscaler().plan(copy, now());
    observe_mode_->begin(std::move(copy), now());
  }
  wake_ = observe_mode_->decide(now());
  for (const JobId id : observe_mode_->news()) {
    if (const Job* job = engine().find(id))
      announce(wish_event(*job, observe_mode_->wishes().at(id).run, phrasing_for(*this)));
  }
}

void Scheduler::decide_for_real() {
  scale_services();
  autoscaler().plan(mutable_engine(), now());
  const Decisions decisions = mutable_engine().decide(now());
  const bool is_behind = store_ready_since(store_, engine(), decisions.released);
  for (const Run& run : decisions.demotions) store_.put(run);
  for (const Run& run : decisions.starts) record(run, JobState::running);
  for (const IdleWarning& warning : decisions.warnings) {
    const Run& run = *engine().run_of(warning.job);
    store_.put(run);
    announce(idle_event(*engine().find(warning.job), run, warning.ends, now()));
  }
  for (const Run& run : decisions.stops) record(run, JobState::stopping);
  wake_ = std::min(is_behind ? now() : decisions.wake, autoscaler().wake(engine(), decisions, now()));
}

std::optional<Reason> Scheduler::reason_outside_the_engine(JobId job) {
  if (!cluster_sync_ || engine().find(job) == nullptr || engine().run_of(job) != nullptr) return std::nullopt;
  const std::string manager = title_of(cluster_sync_->manager());
  if (!cluster_sync_->trouble().empty())
    return reason::NotReady{fmt::format("{} to answer ({})", manager, cluster_sync_->trouble())};
  if (!observe_mode_ || !observe_mode_->wishes().contains(job)) return std::nullopt;
  return reason::NotReady{fmt::format("{} to start it; allot would {}", manager,
                                      wish_in_words(observe_mode_->wishes().at(job).run, phrasing_for(*this)))};
}

const Engine& Scheduler::deciding_engine() {
  return observe_mode_ && observe_mode_->engine() != nullptr ? *observe_mode_->engine() : engine();
}

std::optional<Reason> Scheduler::reason(JobId job) {
  if (std::optional<Reason> reason = reason_outside_the_engine(job)) return reason;
  return deciding_engine().reason(job);
}

void Scheduler::require_say() const {
  if (!observe_mode_) return;
  throw BadInput{
      fmt::format("this server only observes, and changes nothing; ask {} itself", title_of(cluster_sync_->manager()))};
}

}  // namespace allot::server
