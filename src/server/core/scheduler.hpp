// The core of the server: the one owner of the engine, and the list of all the changes that can be made to it.
// The rest of this folder tells the back end what to run (dispatcher.hpp), and hears of saves and of GPUs' activity.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/backend.hpp"
#include "engine/engine.hpp"
#include "model/exceptions/amended_policy.hpp"
#include "server/core/bulk_change.hpp"
#include "server/core/clock.hpp"
#include "server/core/dispatcher.hpp"
#include "server/core/saves.hpp"
#include "server/notifications/delay_watch.hpp"
#include "store/audit.hpp"
#include "store/events.hpp"
#include "store/store.hpp"

namespace allot::server {

class Autoscaler;
class ClusterSync;
class ObserveMode;

using Stakes = std::vector<WorkAtStake>;
/// The run, the cause and when it is due, as they are stored.
using ForcedStop = std::tuple<std::int64_t, std::string, std::int64_t>;
using ForcedStops = std::set<ForcedStop>;

/// Joins engine, store and back end. The store is the truth: the engine is rebuilt from it, and the back end is made
/// to agree with it. So nothing is done that is not on disk, and a crash at any point loses nothing.
///
/// A change tells both the engine and the store, and then lets the engine decide. All of that is stored, or else it
/// throws and none of it has happened. The next `advance` acts on it. A change that is made on the way to a decision,
/// by ClusterSync or the scaler for example, is part of the one that is under way. Callers check permissions and input.
class Scheduler {
 public:
  /// The store must hold a policy.
  Scheduler(Store& store, Backend& backend, Clock::Source clock);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Reads the clock. `now` then stands still until the next reading, and it never goes back.
  void read_clock();

  /// Stores the ends that the back end reports and what the engine then decides, and has the back end carry out all
  /// that is stored. Returns when to call it again at the latest.
  Duration advance();

  /// Runs `work`, which may make changes and store other things. All of it is stored with one write, or else this
  /// throws and none of it has happened. Calls may be nested: the outermost writes.
  void together(const std::function<void()>& work);

  // Each stores it, as of now, with whatever change is being made.
  void announce(Event event);
  void audit(AuditEntry entry);
  /// A line for the job's log. It is written once the change is stored, and before the job's next run starts.
  void tell(JobId job, std::string words) { lines_.emplace_back(job, std::move(words)); }

  // Changes to jobs, in scheduler_jobs.cpp. Those that name several jobs decide once, after the last. Of very many,
  // they change only a slice and leave the rest to `advance`. No other may begin while there is such a backlog.

  [[nodiscard]] bool has_backlog() const { return backlog_.exists(); }

  /// One admitted job, or an array's. Each is stored with the rest of `record`, and queued unless that has ended.
  void submit(const std::vector<Job>& jobs, const JobCommand& command, JobRecord record = {});
  /// A job that has a run ends when that has stopped. The jobs that depend on it end with it.
  void cancel(const std::vector<JobId>& jobs, const std::string& why);
  // These three are for waiting jobs.
  void hold(const std::vector<JobId>& jobs, const std::string& user);
  void release(const std::vector<JobId>& jobs);
  void set_priority(const std::vector<JobId>& jobs, int priority);
  /// See `Job::waits_for`.
  void set_waits_for(JobId job, const std::string& what);
  /// Changes a job's request or terms. What `engine` gave of the job before is no longer valid.
  void amend(JobId job, const std::function<void(Job&)>& edit);

  // Changes to runs, in scheduler_runs.cpp.

  /// Books a run that somebody else has started. `start` is by the server's clock.
  void adopt(JobId job, std::vector<Part> parts, Time start);
  void stop(RunId run, Outcome outcome);
  /// The runs' parts are these now.
  void move_runs(const std::vector<Run>& runs);
  /// The job can resume from where its run was at `time`. Says whether that was news.
  bool report_save(RunId run, Time time);
  /// The GPUs have been read, and call for a decision. Stops the runs that have one which has failed.
  void report_gpus(const std::vector<RunId>& on_failed_gpus);
  /// As `Engine::set_idle`. Nothing is stored or decided, so follow news with `report_gpus`.
  bool note_idle(RunId run, std::optional<Time> since);
  /// The command never ran, so the job is queued again even if it is not resumable.
  void note_refused_start(RunId run, const std::string& why);
  void note_refused_stop(RunId run, const std::string& why);

  // Changes to what the jobs run under, in scheduler_cluster.cpp.

  void apply_policy(const PolicyVersion& version, const Stakes& forced = {});
  void set_orders(const Orders& orders, const Stakes& forced = {});
  /// A service's demand is this now.
  void observe(const std::string& service, double demand);
  /// For news that only the store has, such as a request that will lapse.
  void reconsider();
  /// The back end has other nodes now. The next decision takes them up.
  void note_changed_nodes() { nodes_have_changed_ = true; }

  // Changes to which protected runs may be stopped, in scheduler_force.cpp.

  /// For an order or a policy that is already in force.
  void force_stops(const Stakes& stakes);
  /// Protects again the runs whose forced order has been undone, or no longer wants them gone.
  void withdraw_lapsed_force();

  // For readers.

  [[nodiscard]] Time now() const { return clock_.now(); }
  [[nodiscard]] const Clock& clock() const { return clock_; }
  const Engine& engine() { return mutable_engine(); }
  /// The engine's, which has the orders and the exceptions in it.
  const Policy& policy() { return engine().policy(); }
  /// What that was made from.
  std::shared_ptr<const AmendedPolicy> amended_policy();
  const Policy& stored_policy();
  const Orders& orders();
  /// What builds an engine with today's jobs and runs, under another stored policy. That takes as long as a start, and
  /// any thread may do it.
  [[nodiscard]] std::function<Engine()> engine_under(Policy policy);
  /// As the engine's, but true as well while it is not the one that decides.
  [[nodiscard]] std::optional<Reason> reason(JobId job);
  /// Of a job that waits only because the cluster's manager is away, or decides by itself.
  [[nodiscard]] std::optional<Reason> reason_outside_the_engine(JobId job);
  /// The engine, or an observer's copy once that has decided.
  [[nodiscard]] const Engine& deciding_engine();
  /// Throws BadInput if the server only observes.
  void require_say() const;

  const Autoscaler& autoscaler() { return mutable_autoscaler(); }
  /// Null unless the cluster has a manager.
  ClusterSync* cluster_sync() { return cluster_sync_.get(); }
  /// Null unless the server only observes.
  [[nodiscard]] const ObserveMode* observe_mode() const { return observe_mode_.get(); }
  /// What an engine is built from is changed only by the methods above.
  Store& store() { return store_; }
  store::Database& database() { return store_.database(); }
  Backend& backend() { return backend_; }
  [[nodiscard]] const Saves& saves() const { return saves_; }

 private:
  // scheduler.cpp
  /// Runs `edit`, which tells both the engine and the store, as a change.
  void change(const std::function<void()>& edit);
  void decide();
  void decide_for_real();
  void decide_as_observer();
  void catch_up_with_clock();
  void forget_what_is_not_stored();
  void write_lines();
  void store_claims_and_earmarks();

  // scheduler_jobs.cpp
  [[nodiscard]] JobRecord record_of(JobId job) const;
  void make(BulkChange bulk);
  void work_off_backlog();
  void apply(const BulkChange& slice);
  void add_job(const JobRecord& record);
  void cancel_job(JobId id, const std::string& why);
  void drop_job(JobId id, const std::string& why, Time time);
  void edit_jobs(const std::vector<JobId>& jobs, const std::function<void(JobRecord&)>& edit);
  void record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause);
  void scale_services();

  // scheduler_runs.cpp
  /// Stores a run that has started or been told to stop, and says so.
  void record(const Run& run, JobState state);
  /// For a run that starts.
  void open_log(const Job& job, const Run& run);
  bool record_save(RunId run, Time time, Time heard);
  void record_ends_and_saves(const std::vector<Dispatcher::Ended>& ended);
  void record_end(Run run, const RunEnd& end);
  void record_aftermath(JobRecord job, const Aftermath& aftermath, std::optional<int> exit_code);

  // scheduler_cluster.cpp
  Engine& mutable_engine();
  Autoscaler& mutable_autoscaler();
  /// The back end's, with the outages that were ordered.
  [[nodiscard]] Cluster ordered_cluster();
  /// All but the jobs.
  [[nodiscard]] Saved saved_runs(const Policy& policy, Time time) const;
  void load_engine(Time time);
  /// Takes up the policy, the orders and the jobs that the store now holds.
  void rebuild_engine();
  /// Takes up the orders and the nodes, at a cost that does not grow with the queue.
  void update_engine();
  void follow_new_rules();
  void follow_cluster();
  void record_history();

  // scheduler_force.cpp
  void record_force(const ForcedStops& forced);

  Store& store_;
  Backend& backend_;
  Clock clock_;
  Time wake_;
  bool nothing_runs_ = false;
  bool history_is_behind_ = true;
  bool history_lacks_nodes_ = true;
  bool is_changing_ = false;
  bool nodes_have_changed_ = false;
  bool engine_is_stale_ = false;  ///< It has to be rebuilt before it decides.
  Backlog backlog_{store_};
  Dispatcher dispatcher_{*this};
  Saves saves_{*this};
  DelayWatch delays_{*this};
  std::unique_ptr<ClusterSync> cluster_sync_;
  std::unique_ptr<ObserveMode> observe_mode_;
  std::optional<Engine> engine_;  ///< Dropped when a change fails, since it then knows what the store does not.
  std::unique_ptr<Autoscaler> autoscaler_;        ///< Likewise.
  std::shared_ptr<const AmendedPolicy> amended_;  ///< The engine's.
  /// What the store holds, where that is known. It is dropped with the engine.
  struct {
    std::optional<Policy> policy;
    std::optional<Orders> orders;
    std::optional<std::vector<Claim>> claims;
    std::optional<std::vector<Earmark>> earmarks;
  } stored_;
  std::int64_t changes_ = 0;       ///< How many have been begun.
  std::vector<std::string> news_;  ///< For the log, once the change is stored.
  std::vector<std::pair<JobId, std::string>> lines_;
};

/// Gives an engine an admitted job, some of whose dependencies may have finished.
void enqueue(Engine& engine, Job job);

/// As `--backend` has it.
std::string backend_name(Backend& backend);

/// The policy with the run-time orders that still bear on it.
Policy with_orders(Policy policy, const Orders& orders, Time now);
/// That, with its reservations placed and the exceptions too.
AmendedPolicy with_exceptions(Policy policy, const Cluster& cluster, const Orders& orders, Time now);

}  // namespace allot::server
