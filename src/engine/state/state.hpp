// Everything that the engine knows. It makes no choices, and keeps the books and the indexes in step with each change.
// This folder has those of nodes, runs and time; the teams' accounts are in quota/, and the waiting jobs in queue/.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "engine/plan/active_plan.hpp"
#include "engine/queue/dependencies.hpp"
#include "engine/queue/ranking.hpp"
#include "engine/quota/budgets.hpp"
#include "engine/state/earmark_table.hpp"
#include "engine/state/failed_counts.hpp"
#include "engine/state/job_table.hpp"
#include "engine/state/node_marks.hpp"
#include "engine/state/occupancy.hpp"
#include "engine/state/pool_runs.hpp"
#include "engine/state/run_table.hpp"
#include "engine/state/run_timers.hpp"
#include "engine/state/timeline.hpp"
#include "engine/types.hpp"
#include "model/recent_durations.hpp"

namespace allot::engine {

class State {
 public:
  State(Policy policy, Cluster cluster, Time now, const Saved& saved, Mode mode);

  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] const Shares& shares() const { return shares_; }
  [[nodiscard]] const Budgets& budgets() const { return budgets_; }
  [[nodiscard]] const Privileges& privileges() const { return privileges_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const Occupancy& occupancy() const { return occupancy_; }
  [[nodiscard]] const RunTimers& timers() const { return timers_; }
  [[nodiscard]] const Dependencies& dependencies() const { return dependencies_; }
  [[nodiscard]] const Queue& queue() const { return queue_; }
  [[nodiscard]] const RunTable& runs() const { return runs_; }
  [[nodiscard]] const std::set<RunId>& claims() const { return claims_; }
  /// Those whose chances may have changed since they were last looked at.
  [[nodiscard]] const std::set<RunId>& stirred_claims() const { return stirred_claims_; }
  [[nodiscard]] const PoolRuns& runs(PoolIndex pool) const { return pools_[pool].runs; }
  [[nodiscard]] const EarmarkTable& earmarks(PoolIndex pool) const { return pools_[pool].earmarks; }
  /// Null if the job has none there.
  [[nodiscard]] const LiveEarmark* earmark_of(const Entry& entry, PoolIndex pool) const;
  /// The plan that a pool follows now. Without one, the queue serves it.
  [[nodiscard]] const ActivePlan* plan(PoolIndex pool) const;
  [[nodiscard]] const ActivePlan* last_advice(PoolIndex pool) const { return pools_[pool].advice.get(); }
  /// Null if nothing is known of the service's demand.
  [[nodiscard]] const DemandPeaks* peaks(const std::string& service) const;

  [[nodiscard]] const Entry* find(JobId job) const { return jobs_.find(job); }
  [[nodiscard]] const LiveRun* find(RunId run) const { return runs_.find(run); }
  [[nodiscard]] const Entry& operator[](JobId job) const { return jobs_.at(job); }
  [[nodiscard]] const LiveRun& operator[](RunId run) const { return runs_[run]; }
  [[nodiscard]] const LiveRun& operator[](RunSlot run) const { return runs_[run]; }
  [[nodiscard]] const Choices& operator[](ChoicesIndex choices) const { return catalogue_[choices]; }
  [[nodiscard]] std::size_t job_count() const { return jobs_.size(); }
  /// By id.
  [[nodiscard]] std::vector<const Job*> jobs() const { return jobs_.jobs(); }

  [[nodiscard]] ChoicesIndex choices_for(const JobRequest& request, Topology topology = Topology::kept) const {
    return catalogue_.find(*layout_, request, topology);
  }
  [[nodiscard]] int running_in_array(JobId array) const;
  /// The runs on GPUs that were earmarked for the job.
  [[nodiscard]] const std::set<RunId>& backfilling(const Entry& entry) const { return backfills_.at(entry.id()); }
  /// The GPUs of the waiting jobs that can use the node, and have no choice of pool or model.
  [[nodiscard]] Gpus wanting(NodeIndex node) const;
  /// How long the team's latest jobs took, for probable starts.
  [[nodiscard]] const RecentDurations& durations(TeamIndex team) const { return durations_[team]; }
  /// For copies of its own, at a later time.
  void tell_what_is_in_service(const Timeline& timeline, Ledger& ledger) const;
  /// When a waiting job next gives up its `within`.
  [[nodiscard]] Time next_spreading() const { return spreading_.empty() ? never : spreading_.begin()->first; }

  // Caches and counters. What they hold changes no answer.

  /// Up to date for that pool.
  [[nodiscard]] const Ranking& ranking(PoolIndex pool) const {
    if (!ranking_.is_fresh(pool)) ranking_.refresh(*this, pool);
    return ranking_;
  }
  void note_parking(const Account& owner) const { ranking_.watch(owner); }
  void park(const Account& parent, Time horizon) const { ranking_.park(parent, horizon); }
  /// Not during a walk, which parks job classes as it goes through the ranking.
  void take_up_parkings() const { ranking_.take_up_parkings(ledger_); }
  /// With no node marked. One search at a time may have them.
  [[nodiscard]] NodeMarks& fresh_marks() const { return marks_.cleared(layout_->nodes().size()); }
  [[nodiscard]] NodeMarks& marks() const { return marks_; }
  [[nodiscard]] FailedCounts& failed_counts(PoolIndex pool) const { return pools_[pool].failed_counts; }
  void count_work(std::size_t steps) const { work_ += steps; }
  [[nodiscard]] std::uint64_t work() const { return work_; }

  /// When the next decision is due. Every event makes that now.
  [[nodiscard]] Time wake() const { return wake_; }
  void sleep_until(Time time) { wake_ = time; }
  /// Whether the last decision left work undone, and there has been no event since.
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }
  void cut_short() { was_cut_short_ = true; }
  /// Whether nothing has happened since the pool's last pass that could let one of its jobs do better.
  [[nodiscard]] bool is_settled(PoolIndex pool) const { return pools_[pool].is_settled; }
  [[nodiscard]] bool had_privileged_jobs(PoolIndex pool) const { return pools_[pool].had_privileged_jobs; }
  void settle(PoolIndex pool, bool with_privileged_jobs);
  void unsettle(PoolIndex pool) { pools_[pool].is_settled = false; }
  /// Whether the team goes by its share alone, until it has had a turn or the pool is settled.
  [[nodiscard]] bool has_stepped_back(const Account& owner) const {
    return pools_[owner.pool].stepped_back.contains(owner.leaf);
  }
  void set_stepped_back(const Account& owner, bool has_stepped_back);
  /// Whether the team's jobs within guarantee take only free GPUs for now, since all their searches have just failed.
  [[nodiscard]] bool is_resting(const Account& owner) const { return pools_[owner.pool].resting.contains(owner.leaf); }
  void rest(const Account& owner);
  void end_rest(const Account& owner);
  /// When all the pool's teams try again.
  [[nodiscard]] Time rests_end(PoolIndex pool) const {
    return pools_[pool].resting.empty() ? never : pools_[pool].rests_end;
  }
  /// Comes before every event and decision.
  void advance(Time now);

  // Changes to jobs, in jobs.cpp.

  void add(Job job);
  /// Drops its claim if it is no longer ready, or asks for something else.
  void amend(Job job);
  /// Forgets a job that is neither running nor claiming. Returns those that depended on it, unless it finished.
  std::vector<JobId> remove(JobId job, bool finished);
  std::vector<JobId> take_released() { return std::exchange(released_, {}); }
  /// In place of any that the job has.
  void put(PoolIndex pool, LiveEarmark earmark);
  void drop_earmark(JobId job);
  void confirm_earmark(PoolIndex pool, JobId job) { pools_[pool].earmarks.confirm(job); }
  void rank_earmark(PoolIndex pool, JobId job, const Rank& rank) { pools_[pool].earmarks.set_rank(job, rank); }
  void stir_earmark(PoolIndex pool, JobId job) { pools_[pool].earmarks.stir(job); }
  void stir_earmarks(PoolIndex pool, NodeIndex node) { pools_[pool].earmarks.stir(node); }

  // Changes to runs, in runs.cpp.

  /// Books a run or a claim for a job in the queue, and gives it its id.
  const LiveRun& begin(LiveRun run);
  /// Books a run that somebody else has started. It takes the place of the job's claim.
  const LiveRun& adopt(JobId job, std::vector<Part> parts);
  /// The oldest after that one.
  std::optional<RunId> take_stirred_claim(RunId after);
  void stir_all_claims() { stirred_claims_ = claims_; }
  void start_claim(RunId run);
  void drop_claim(RunId run);
  void stop(RunId run, Outcome outcome, std::optional<GaveWay> gave_way = std::nullopt);
  /// Takes back a stop.
  void spare(RunId run, Time until);
  void demote(RunId run);
  void mark_stuck(RunId run);
  void set_idle(RunId run, std::optional<Time> since);
  void mark_warned(RunId run);
  void note_save(RunId run, const Save& save);
  void force(RunId run, std::optional<Time> from) { runs_[run].record.forced_from = from; }
  /// Takes a run off the books. Its job must then be requeued or removed.
  Run end(RunId run, Duration lost);
  void requeue(JobId job);

  // Changes to what they run under.

  /// In update.cpp. See `Engine::update`.
  bool update(Policy policy, Cluster cluster);
  void set_outages(std::vector<Outage> outages);
  void set_taken(NodeIndex node, const Resources& taken);
  void set_peaks(const std::string& service, std::shared_ptr<const DemandPeaks> peaks) {
    peaks_[service] = std::move(peaks);
  }
  void set_advice(PoolIndex pool, ActivePlan advice) {
    pools_[pool].advice = std::make_shared<ActivePlan>(std::move(advice));
  }

 private:
  struct Pool {
    PoolRuns runs;
    EarmarkTable earmarks;
    std::map<ChoicesIndex, Gpus> confined;  ///< The waiting jobs that can run nowhere else.
    std::shared_ptr<const ActivePlan> advice;
    std::set<AccountIndex> stepped_back;
    std::set<AccountIndex> resting;
    Time rests_end;
    mutable FailedCounts failed_counts;
    bool is_settled = false;
    bool had_privileged_jobs = false;
  };

  // state.cpp
  void follow_ledger();
  void follow_closures();
  void follow_earmarks(Time before);
  void end_rests(PoolIndex pool);
  void stir_all();
  void count_in_service();
  void touch_every_queue();
  void unsettle_all();
  Cluster& own_cluster();

  // jobs.cpp
  void change(Entry& entry, const std::function<void(Entry&)>& how);
  void book(Entry& entry, Side side);
  void enqueue(const Entry& entry, const Account& owner);
  [[nodiscard]] ChoicesIndex choices_now(const Entry& entry) const;

  // runs.cpp
  void change(RunId run, const std::function<void(LiveRun&)>& how);
  void book(LiveRun& run, Side side);
  void touch(const LiveRun& run);
  void stir_claims_under_limits(const LiveRun& run);
  void stir_earmarks_on_team(const LiveRun& run);
  void note_backfill(const LiveRun& run, Side side);
  void note_freed(const Placement& placement);
  LiveRun& enter(LiveRun run);
  LiveRun leave(RunId run);

  // restore.cpp
  void replay_accounts(const std::vector<Run>& runs, Time now);
  void restore(const Saved& saved);
  void restore(const Earmark& earmark);
  [[nodiscard]] LiveRun revive(const Run& record, Phase phase);

  // update.cpp
  void wake_job_classes();
  void move_runs_to(const std::shared_ptr<const Layout>& layout);

  Mode mode_;
  std::shared_ptr<Cluster> cluster_;  ///< Copied before a change, if another state has it too.
  std::shared_ptr<const Layout> layout_;
  Time now_;
  Time wake_;
  bool was_cut_short_ = false;
  Shares shares_;
  Ledger ledger_;
  Budgets budgets_;
  Privileges privileges_;
  Timeline timeline_;
  Occupancy occupancy_;
  RunTimers timers_;
  Queue queue_;
  Table<PoolIndex, Pool> pools_;
  std::map<std::string, std::shared_ptr<const DemandPeaks>> peaks_;
  JobTable jobs_;
  Dependencies dependencies_;
  std::vector<JobId> released_;
  std::set<std::pair<Time, JobId>> spreading_;
  std::map<JobId, int> running_in_array_;
  std::map<JobId, std::set<RunId>> backfills_;
  RunTable runs_;
  std::set<RunId> claims_;
  std::set<RunId> stirred_claims_;
  RunId last_run_{};
  Table<TeamIndex, RecentDurations> durations_;

  mutable Catalogue catalogue_;
  mutable Ranking ranking_;
  mutable NodeMarks marks_;
  mutable std::uint64_t work_ = 0;
};

/// What a run keeps from others in a pool. See `weight_on`.
Gpus weight_of(const Layout& layout, PoolIndex pool, const Placement& placement);

}  // namespace allot::engine
