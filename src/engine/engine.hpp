// The engine decides which jobs run where. Events go in and decisions come out; it has no clock and does no I/O.
// Time never goes back: an earlier `now` counts as the latest one seen. A copy is an independent what-if.
//
// This is its whole interface. To read on, begin at cycle/decide.hpp. state/ is what the engine knows, quota/ what each
// team may use, queue/ the order of the waiting jobs, placement/ where a job fits, preemption/ who may preempt whom,
// explain/ the answers of `allot why`, and plan/ how a planned pool follows its plan.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/types.hpp"
#include "model/cluster.hpp"
#include "model/policy.hpp"
#include "model/reason.hpp"
#include "model/status.hpp"

namespace allot {

namespace engine {
class State;
}

// In plan/ and explain/.
struct PoolPlan;
struct PlanStatus;
struct StartForecast;
struct PoolSnapshot;

class Engine {
 public:
  /// The policy must have been fitted to the cluster. Of the cluster's outages, give only those that are known.
  Engine(Policy policy, Cluster cluster, Time now, const Saved& saved = {}, Mode mode = Mode::fast);
  Engine(const Engine& other);
  Engine(Engine&& other) noexcept;
  Engine& operator=(const Engine& other);
  Engine& operator=(Engine&& other) noexcept;
  ~Engine();

  /// Runs that ended before this time count in no account.
  static Time remembers_since(const Policy& policy, Time now);

  /// Fills in the policy's defaults, or refuses a job that is not allowed or could never start. Changes nothing.
  [[nodiscard]] std::variant<Job, Refusal> admit(JobId id, JobRequest request, Time now,
                                                 Authority authority = Authority::user) const;

  /// Puts an admitted job in the queue. Leave out of `after` the jobs that have already finished.
  void submit(Job job);
  /// Takes away a job that has no run, and returns the jobs that depended on it, which go too.
  std::vector<JobId> withdraw(JobId job, Time now);
  /// For a job that has no run.
  void set_on_hold(JobId job, bool on_hold, Time now);
  /// See `Job::waits_for`. For a job that has a run, it counts once that has ended.
  void set_waits_for(JobId job, std::string what, Time now);
  /// Books a run that somebody else has started, for a job that has none. It counts from `now`, whatever rule it
  /// breaks and even if its nodes are full. Parts on unknown nodes hold nothing.
  Run adopt(JobId job, std::vector<Part> parts, Time now);
  /// What `set_priority` would answer. Changes nothing.
  [[nodiscard]] std::optional<Refusal> check_priority(JobId job, int priority, Authority authority) const;
  [[nodiscard]] std::optional<Refusal> set_priority(JobId job, int priority, Authority authority, Time now);
  /// Marks a run as told to stop, for a cause that is not the policy's: `cancelled` or `drilled`.
  /// A run that is already stopping keeps its time, and only `cancelled` replaces its outcome.
  Run stop(RunId run, Outcome outcome, Time now);
  /// The back end may not stop the run. It goes on as if it had never been told to, the claims that counted on it end,
  /// and the engine does not stop it again before `until`. Nothing for a run that is not stopping, or was cancelled.
  std::optional<Run> spare(RunId run, Time until, Time now);
  /// Releases a run's GPUs. Nothing happens for a run that has already ended.
  std::optional<Aftermath> end_run(RunId run, Exit exit, Time now);
  /// Since when all of a run's GPUs have been idle; nothing if one is busy or its reading is missing. Returns
  /// whether that was news.
  bool set_idle(RunId run, std::optional<Time> since, Time now);
  /// The run's job can resume from where it was at `time`. Returns the run, to be stored, if that was news: it is not
  /// for a run that has ended, a job that is not resumable, or a time before the run's start or its last save.
  std::optional<Run> note_save(RunId run, Time time, Time now);
  /// Replaces the `forced_from` of a run that has not ended. Returns the run, to be stored.
  Run force(RunId run, std::optional<Time> from, Time now);
  /// Replaces a job's request and terms, whether or not it has a run. Its team, user and dependencies stay.
  void amend(Job job, Time now);
  /// Takes up other nodes and outages, and a policy that differs from now on in amounts, grants, budgets or
  /// reservations, as an order or an exception makes it. If the teams, the tiers, the window or the pools that jobs can
  /// use differ too, it changes nothing and returns false: that takes a new engine.
  [[nodiscard]] bool update(Policy policy, Cluster cluster, Time now);
  /// Replaces the known outages. Whoever reports a failure also ends the node's runs.
  void set_outages(std::vector<Outage> outages, Time now);
  /// Replaces a node's `taken`, which lies outside what its runs hold. The same value again changes nothing.
  void set_taken(std::string_view node, const Resources& taken, Time now);
  /// What a service is expected to want. No run that can become protected takes that. The same again changes nothing.
  void set_peaks(const std::string& service, std::shared_ptr<const DemandPeaks> peaks, Time now);
  /// Advice for a planned pool, which counts for one of its steps. Any other pool ignores it.
  void set_plan(PoolPlan plan, Time now);

  /// Call it after events, and at `wake`. Calling it more often changes nothing. One call does a bounded amount of
  /// work, so `wake` may be now.
  Decisions decide(Time now);
  /// Whether `decide` has anything to look at: there has been an event, or `wake` has come.
  [[nodiscard]] bool is_due(Time now) const;
  /// What a plan for one of the cluster's pools is made from, with at most `most_jobs` waiting jobs. Like an event, it
  /// moves the engine's time on.
  PoolSnapshot snapshot(std::string_view pool, std::size_t most_jobs, Time now);

  /// How many steps it has taken so far: nodes, runs, teams and jobs looked at. Tests count these, and not seconds.
  [[nodiscard]] std::uint64_t work() const;

  [[nodiscard]] const Policy& policy() const;
  [[nodiscard]] const Cluster& cluster() const;
  [[nodiscard]] const Job* find(JobId job) const;
  /// The job's run, if it is running or stopping.
  [[nodiscard]] const Run* run_of(JobId job) const;
  [[nodiscard]] std::vector<Claim> claims() const;
  [[nodiscard]] std::vector<Earmark> earmarks() const;
  /// The jobs that have not ended, by id.
  [[nodiscard]] std::vector<const Job*> jobs() const;
  [[nodiscard]] std::size_t job_count() const;
  /// The runs that have started and not ended, by id.
  [[nodiscard]] std::vector<const Run*> runs() const;
  /// For each planned pool, whether a plan or the queue serves it, as of the last decision.
  [[nodiscard]] std::vector<PlanStatus> plans() const;

  /// Why a job waits, as of the last decision. Nothing for one that does not wait.
  [[nodiscard]] std::optional<Reason> reason(JobId job) const;
  /// By when a waiting job will have started, unless a later arrival or an outage comes between. Often nothing.
  [[nodiscard]] std::optional<Time> starts_by(JobId job) const;
  /// The reason, with the queue, an estimate and advice. It walks the queue and plays the future, so it is slower.
  [[nodiscard]] std::optional<Explanation> explain(JobId job, Time now) const;
  /// Every waiting job, in the order of their turns, with the estimate of `explain`. It plays the future once for all.
  [[nodiscard]] std::vector<StartForecast> start_forecasts(Time now) const;
  /// By run, for each outage, reservation and limit that is in force or known to come, whether or not it is forced.
  [[nodiscard]] std::vector<WorkAtStake> work_at_stake(Time now) const;
  /// As of the last decision. Of jobs that are alike it lists the oldest.
  [[nodiscard]] std::vector<LateGuarantee> late_guarantees() const;
  /// Whether a run that has not ended is charged, and beyond its own team's guarantee.
  [[nodiscard]] bool is_borrowing(RunId run) const;
  /// Each pool's teams, parents first.
  [[nodiscard]] std::vector<TeamStatus> teams(Time now) const;
  [[nodiscard]] std::vector<NodeStatus> nodes(Time now) const;

 private:
  std::unique_ptr<engine::State> state_;
};

}  // namespace allot
