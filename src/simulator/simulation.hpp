// The simulator replays a trace of jobs in made-up time, under the engine or a baseline (strategy.hpp).
// It alone knows how long jobs take.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "model/replay_result.hpp"
#include "model/trace.hpp"
#include "model/unsaved_work.hpp"
#include "simulator/demand_replay.hpp"
#include "simulator/strategy.hpp"

namespace allot {

struct SimulationOptions {
  StrategyKind strategy = StrategyKind::share;
  std::optional<Time> until;
  Duration stop_cost = std::chrono::seconds{20};
  Duration restart_cost = std::chrono::seconds{60};
  bool checkpoints = true;  ///< What is assumed of a job that does not say whether it saves when told to stop.
  Mode mode = Mode::fast;
  std::span<const DemandRecord> demand;  ///< Of the policy's services. It must outlive the simulation.
  Advise advise;                         ///< In place of the online planner.
};

class Simulation {
 public:
  /// The policy must have been fitted to the cluster, and the trace must outlive the simulation.
  Simulation(Policy policy, Cluster cluster, std::span<const TraceJob> trace, const SimulationOptions& options);
  Simulation(const Simulation&) = delete;
  Simulation(Simulation&&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  Simulation& operator=(Simulation&&) = delete;
  ~Simulation() = default;

  /// Goes to the next instant at which something happens: runs end or save, outages change, jobs arrive, services
  /// scale, and the strategy decides. False when there is no such instant left.
  bool step();
  /// Steps to the end. The result has the runs of replicas, but not their jobs.
  ReplayResult finish() &&;

  [[nodiscard]] Time now() const { return now_; }
  /// It knows the jobs only under the strategy `share`.
  [[nodiscard]] const Engine& engine() const { return *engine_; }
  [[nodiscard]] const Decisions& decisions() const { return decisions_; }
  [[nodiscard]] const JobResult& job(JobId id) const { return jobs_.at(number(id) - 1).result; }
  /// The runs that have ended, in that order.
  [[nodiscard]] const std::vector<Run>& ended_runs() const { return ended_; }
  /// The service of each replica so far. Their ids follow those of the trace's jobs, in this order.
  [[nodiscard]] const std::vector<std::string>& replicas() const { return replicas_; }
  /// It knows the replicas only under the strategy `share`.
  [[nodiscard]] std::vector<ServiceStatus> services() const { return scaler_.statuses(*engine_, now_); }
  /// From 0 to 1, as jobs arrive and end.
  [[nodiscard]] double progress() const;

 private:
  struct Progress {
    JobResult result;
    bool arrived = false;
    Duration grace{};
    Saving saving = Saving::when_stopped;
    Duration furthest{};
  };
  struct Active {
    Run run;
    Time works_from;
    Time ends;
    Time saves = never;
  };

  [[nodiscard]] Time next_instant() const;
  [[nodiscard]] bool is_hopeless(Time next) const;
  [[nodiscard]] static Duration work_done(const Active& active, Time time);
  [[nodiscard]] Duration work_kept(const Active& active, Exit exit) const;
  void end_runs();
  void make_saves();
  void expect_save(Active& active, Time after);
  void end_run(RunId id, Exit exit);
  void change_outages();
  void admit_arrivals();
  void arrive(JobId id);
  void close(JobId id, JobState state);
  void scale();
  void reserve_peaks();
  void add_replica(const Job& job);
  void carry_out();
  void tell_to_stop(const Run& run);

  [[nodiscard]] JobId next_id() const { return JobId{std::ssize(jobs_) + 1}; }
  [[nodiscard]] bool is_replica(JobId id) const { return number(id) > std::ssize(trace_); }
  Progress& progress_of(JobId id) { return jobs_.at(number(id) - 1); }
  [[nodiscard]] const TraceJob& traced(JobId id) const { return trace_[number(id) - 1]; }

  std::span<const TraceJob> trace_;
  SimulationOptions options_;
  std::vector<Outage> outages_;
  std::vector<JobId> arrivals_;
  DemandReplay demand_;
  Scaler scaler_;
  Time begins_;
  Time now_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Strategy> strategy_;

  std::size_t arrived_ = 0;
  std::size_t closed_ = 0;
  Time last_news_;  ///< The latest date that the input names, or the last time that a job got further than before.
  std::set<Time> outage_begins_;
  std::vector<Progress> jobs_;
  std::map<RunId, Active> active_;
  std::set<std::pair<Time, RunId>> ends_;
  std::set<std::pair<Time, RunId>> go_idle_;
  std::set<std::pair<Time, RunId>> saves_;
  std::vector<Run> ended_;
  Decisions decisions_;
  std::vector<std::string> replicas_;
  Time scales_at_ = never;
};

}  // namespace allot
