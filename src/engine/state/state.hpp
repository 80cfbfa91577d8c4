// Everything that the engine knows. It makes no choices, and keeps the books in step with each change.
// This folder has the indexes of nodes, runs and time; the teams' accounts are in quota/, and the waiting jobs in
// queue/.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/plan/active_plan.hpp"
#include "engine/queue/dependencies.hpp"
#include "engine/queue/queue.hpp"
#include "engine/quota/budgets.hpp"
#include "engine/quota/fair_share.hpp"
#include "engine/quota/ledger.hpp"
#include "engine/quota/privileges.hpp"
#include "engine/shortcuts/digest.hpp"
#include "engine/state/live_earmark.hpp"
#include "engine/state/occupancy.hpp"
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
  [[nodiscard]] const Queue& queue(PoolIndex pool) const { return queues_[pool]; }
  [[nodiscard]] const std::vector<LiveEarmark>& earmarks(PoolIndex pool) const { return earmarks_[pool]; }
  /// Whether no job has the one earmark against starvation yet.
  [[nodiscard]] bool is_earmark_vacant(PoolIndex pool) const;
  /// The earmark against starvation that the last pass left. It outlasts the pass that is making the earmarks anew.
  [[nodiscard]] const std::optional<LiveEarmark>& last_earmark(PoolIndex pool) const { return last_earmarks_[pool]; }
  /// Likewise, those that it left for guarantees.
  [[nodiscard]] const std::vector<LiveEarmark>& guarantee_earmarks(PoolIndex pool) const {
    return guarantee_earmarks_[pool];
  }
  /// The plan that a pool follows now. Without one, the queue serves it.
  [[nodiscard]] const ActivePlan* plan(PoolIndex pool) const;
  [[nodiscard]] const ActivePlan* last_advice(PoolIndex pool) const { return advice_[pool].get(); }
  /// Null if nothing is known of the service's demand.
  [[nodiscard]] const DemandPeaks* peaks(const std::string& service) const;
  [[nodiscard]] const std::map<RunId, LiveRun>& runs() const { return runs_; }
  [[nodiscard]] const std::set<RunId>& claims() const { return claims_; }

  [[nodiscard]] const Entry* find(JobId job) const;
  [[nodiscard]] const LiveRun* find(RunId run) const;
  [[nodiscard]] const Entry& operator[](JobId job) const { return jobs_.at(job); }
  [[nodiscard]] const LiveRun& operator[](RunId run) const { return runs_.at(run); }
  [[nodiscard]] bool has_queued_jobs() const;
  /// By id.
  [[nodiscard]] std::vector<const Job*> jobs() const;

  [[nodiscard]] std::shared_ptr<const Choices> choices_for(const JobRequest& request) const {
    return shapes_.intern(*layout_, request);
  }
  /// For `digest_of`.
  [[nodiscard]] Digest& kept_digest(AccountIndex leaf) const { return digests_[leaf]; }
  [[nodiscard]] int running_in_array(JobId array) const;
  /// How long the team's latest jobs took, for probable starts.
  [[nodiscard]] const RecentDurations& durations(TeamIndex team) const { return durations_[team]; }

  /// When the next decision is due. Every event makes that now.
  [[nodiscard]] Time wake() const { return wake_; }
  void sleep_until(Time time) { wake_ = time; }
  /// Comes before every event and decision.
  void advance(Time now);

  void add(Job job);
  /// Changes the priority or the user's hold of a job, and drops its claim.
  void amend(Job job);
  /// Forgets a job that has no run. Returns those that depended on it, unless it finished.
  std::vector<JobId> remove(JobId job, bool finished);

  /// Books a run or a claim for a job in the queue, and gives it its id.
  const LiveRun& begin(LiveRun run);
  /// Books a run that somebody else has started. It takes the place of the job's claim.
  const LiveRun& adopt(JobId job, std::vector<Part> parts);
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
  void force(RunId run, std::optional<Time> from) { runs_.at(run).record.forced_from = from; }
  /// Takes a run off the books and puts its job back in the queue.
  Run end(RunId run, Duration lost);

  void set_outages(std::vector<Outage> outages);
  void set_taken(NodeIndex node, const Resources& taken);
  void set_peaks(const std::string& service, std::shared_ptr<const DemandPeaks> peaks) {
    peaks_[service] = std::move(peaks);
  }
  void set_advice(PoolIndex pool, ActivePlan advice) {
    advice_[pool] = std::make_shared<ActivePlan>(std::move(advice));
  }
  std::vector<LiveEarmark>& earmarks(PoolIndex pool) { return earmarks_[pool]; }
  std::optional<LiveEarmark>& last_earmark(PoolIndex pool) { return last_earmarks_[pool]; }
  std::vector<LiveEarmark>& guarantee_earmarks(PoolIndex pool) { return guarantee_earmarks_[pool]; }
  std::vector<JobId> take_released() { return std::exchange(released_, {}); }

 private:
  template <typename Change>
  void change(Entry& entry, Change how);
  template <typename Change>
  void change(RunId run, Change how);
  void book(const Entry& entry, Side side);
  void book(const LiveRun& run, Side side);
  void forget_digest(AccountIndex owner);
  LiveRun& enter(LiveRun run);

  // In restore.cpp.
  void replay_accounts(const std::vector<Run>& runs, Time now);
  void restore(const Saved& saved);
  void restore(const Earmark& earmark);
  [[nodiscard]] LiveRun revive(const Run& record, Phase phase);

  Mode mode_;
  std::shared_ptr<const Cluster> cluster_;
  std::shared_ptr<const Layout> layout_;
  Time now_;
  Time wake_;
  Ledger ledger_;
  Shares shares_;
  Budgets budgets_;
  Privileges privileges_;
  Timeline timeline_;
  Occupancy occupancy_;
  RunTimers timers_;
  mutable ShapeCatalogue shapes_;                ///< A cache: what it holds changes no answer.
  mutable Table<AccountIndex, Digest> digests_;  ///< Likewise.
  Table<PoolIndex, Queue> queues_;
  Table<PoolIndex, std::vector<LiveEarmark>> earmarks_;
  Table<PoolIndex, std::optional<LiveEarmark>> last_earmarks_;
  Table<PoolIndex, std::vector<LiveEarmark>> guarantee_earmarks_;
  Table<PoolIndex, std::shared_ptr<const ActivePlan>> advice_;
  std::map<std::string, std::shared_ptr<const DemandPeaks>> peaks_;
  std::unordered_map<JobId, Entry> jobs_;  ///< Its order is not defined, so no decision walks it.
  Dependencies dependencies_;
  std::vector<JobId> released_;
  std::map<JobId, int> running_in_array_;
  std::map<RunId, LiveRun> runs_;
  std::set<RunId> claims_;
  RunId last_run_{};
  Table<TeamIndex, RecentDurations> durations_;
};

}  // namespace allot::engine
