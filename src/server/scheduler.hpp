#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/backend.hpp"
#include "engine/engine.hpp"
#include "server/clock.hpp"
#include "server/dispatch.hpp"
#include "server/notices/delay_watch.hpp"
#include "server/saves.hpp"
#include "store/events.hpp"
#include "store/store.hpp"

namespace allot::server {

class Foresight;
class Intake;
class Shadow;

/// Joins engine, store and back end. The store is the truth: the engine is rebuilt from it, and the back end is made
/// to agree with it. So nothing is done that is not on disk, and a crash at any point loses nothing.
class Scheduler {
 public:
  /// The store must hold a policy.
  Scheduler(Store& store, Backend& backend, Clock::Source clock);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Reads the clock. `now` then stands still until the next reading, and it never goes back.
  void read_clock();
  [[nodiscard]] Time now() const { return clock_.now(); }
  [[nodiscard]] const Clock& clock() const { return clock_; }

  /// Stores the ends that the back end reports and what the engine then decides, and has the back end carry out all
  /// that is stored. Returns when to call it again at the latest.
  Duration advance();

  /// Runs `edit`, which tells both the engine and the store, and then lets the engine decide. All of it is stored, or
  /// else this throws and none of it has happened. The next `advance` acts on it.
  void change(const std::function<void()>& edit);

  /// Runs `work`, which may make changes and store other things. All of it is stored with one write, or else this
  /// throws and none of it has happened. Calls may be nested: the outermost writes.
  void together(const std::function<void()>& work);

  /// A change: a service's demand is this now.
  void observe(const std::string& service, double demand);

  /// Stores it, as of now, with whatever change is being made.
  void announce(Event event);
  /// A line for the job's log. It is written once the change is stored, and before the job's next run starts.
  void tell(JobId job, std::string words) { lines_.emplace_back(job, std::move(words)); }

  // Changes, for what the back end would not do.
  /// The command never ran, so the job goes back in line even if it is not resumable.
  void note_refused_start(RunId run, const std::string& why);
  void note_refused_stop(RunId run, const std::string& why);

  // For use in an edit.
  /// Takes up the policy and the orders that the store now holds.
  void rebuild_engine();
  void stop(RunId run, Outcome outcome);
  /// Stores a run that has started or been told to stop, and says so.
  void record(const Run& run, JobState state);
  /// Ends a job that has no run, and those that depend on it.
  void withdraw(JobRecord record, std::string message);

  /// An engine with today's jobs and runs, under other rules.
  [[nodiscard]] Engine engine_under(Policy policy, const Orders& orders) const;
  [[nodiscard]] Policy stored_policy() const;

  // As the engine's, but true as well while it is not the one that decides.
  [[nodiscard]] std::optional<Reason> reason(JobId job);
  [[nodiscard]] std::optional<Explanation> explain(JobId job);
  /// Throws BadInput if the server only observes.
  void require_say() const;

  Engine& engine();
  Foresight& foresight();
  /// Null unless the cluster has a manager.
  Intake* intake() { return intake_.get(); }
  /// Null unless the server only observes.
  [[nodiscard]] const Shadow* shadow() const { return shadow_.get(); }
  Store& store() { return store_; }
  Backend& backend() { return backend_; }
  [[nodiscard]] const Saves& saves() const { return saves_; }

 private:
  [[nodiscard]] Engine build_engine(Policy policy, const Orders& orders, Time time) const;
  /// An observer's shadow, once that has decided.
  [[nodiscard]] const Engine& deciding_engine();
  [[nodiscard]] std::optional<Reason> reason_outside_the_engine(JobId job);
  void record_end(Run run, const RunEnd& end);
  void record_aftermath(JobRecord job, const Aftermath& aftermath, std::optional<int> exit_code);
  void record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause);
  /// For a run that starts.
  void open_log(const Job& job, const Run& run);
  void write_lines();
  void keep_annals();
  void decide();
  void decide_for_real();
  void decide_in_the_shadow();
  void catch_up_with_clock();
  void forget_what_is_not_stored();

  [[nodiscard]] JobRecord record_of(JobId job) const;

  Store& store_;
  Backend& backend_;
  Clock clock_;
  Time wake_;
  bool nothing_runs_ = false;
  bool annals_are_behind_ = true;
  Dispatch dispatch_{*this};
  Saves saves_{*this};
  DelayWatch delays_{*this};
  std::unique_ptr<Intake> intake_;
  std::unique_ptr<Shadow> shadow_;
  std::optional<Engine> engine_;          ///< Dropped when a change fails, since it then knows what the store does not.
  std::unique_ptr<Foresight> foresight_;  ///< Likewise.
  std::int64_t changes_ = 0;              ///< How many have been begun.
  std::vector<std::string> news_;         ///< For the log, once the change is stored.
  std::vector<std::pair<JobId, std::string>> lines_;
};

/// As `--backend` has it.
std::string backend_name(Backend& backend);

/// The policy with the run-time orders that still bear on it.
Policy with_orders(Policy policy, const Orders& orders, Time now);

}  // namespace allot::server
