// An engine with jobs that run for as long as they are told to, and resume at no cost. They save when they are
// told to stop, unless their requests say otherwise.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "engine/engine.hpp"

namespace allot {

inline void PrintTo(Gpus gpus, std::ostream* out) { *out << gpus.count() << " GPUs"; }
inline void PrintTo(Outcome outcome, std::ostream* out) { *out << name_of(outcome); }
inline void PrintTo(Duration duration, std::ostream* out) { *out << to_string(duration); }

namespace lab {

using namespace std::chrono_literals;
using std::chrono::days;

inline constexpr Duration for_ever = days{10'000};

/// So long after the lab opened, which was at midnight on Thursday, 1 January 1970.
constexpr Time at(Duration duration) { return Time{duration}; }

inline Amount always(int gpus) { return {{.gpus = Gpus{gpus}}}; }

inline const JobRequest plain_script{.checkpoints = false};
inline JobRequest saves_every(Duration interval) { return {.checkpoint_every = interval}; }

/// The policy's usual contract holds in every team that does not say otherwise.
struct Rig {
  int nodes = 1;  ///< Of 8 GPUs, named n-1 and so on, unless `cluster` has nodes.
  std::vector<Team> teams;
  Policy policy;
  Cluster cluster;
  Duration stop_cost{};
  std::function<void(Engine&, Time)> advise;  ///< Called before each decision.
};

class Lab {
 public:
  explicit Lab(Rig rig);

  /// Decides at once.
  JobId submit(const std::string& team, int gpus, Duration duration = for_ever, JobRequest request = {});
  std::vector<JobId> submit_many(int count, const std::string& team, int gpus, Duration duration = for_ever,
                                 const JobRequest& request = {});
  /// The message, or "admitted".
  [[nodiscard]] std::string verdict(const std::string& team, int gpus, JobRequest request = {}) const;

  Lab& after(Duration duration);
  /// Makes the engine anew from what a server would have stored.
  void restart(std::optional<Policy> policy = std::nullopt, std::optional<Cluster> cluster = std::nullopt);
  /// Its run will never exit by itself.
  void hang(JobId job);
  /// Somebody else starts it.
  Run adopt(JobId job, std::vector<Part> parts);
  /// The back end refuses to stop its run.
  void spare(JobId job, Duration duration);
  /// Its run reports a save.
  Lab& save(JobId job);
  /// An administrator accepts the loss of its run's work.
  void force(JobId job);
  void decide();

  [[nodiscard]] Engine& engine() { return engine_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] std::vector<Run> runs_of(JobId job) const;
  [[nodiscard]] std::vector<Outcome> outcomes(JobId job) const;
  /// Since the lab opened; `for_ever` if it has not started.
  [[nodiscard]] Duration start_of(JobId job) const;
  /// Those of its last run: "n-1:8 n-2:4".
  [[nodiscard]] std::string nodes_of(JobId job) const;
  [[nodiscard]] std::size_t stops() const;
  [[nodiscard]] GpuTime used_by(const std::string& team) const;
  [[nodiscard]] TeamStatus status(const std::string& team) const;
  [[nodiscard]] const std::vector<IdleWarning>& warnings() const { return warnings_; }

  template <typename Kind>
  [[nodiscard]] Kind reason(JobId job) const {
    return std::get<Kind>(engine_.reason(job).value());
  }

 private:
  void end_runs();
  void make_saves();

  Duration stop_cost_;
  std::function<void(Engine&, Time)> advise_;
  Time now_;
  Time wake_ = never;
  Engine engine_;
  std::map<JobId, Duration> work_left_;
  std::map<RunId, Run> runs_;
  std::map<RunId, Time> ends_;
  std::map<RunId, Time> saves_;
  std::vector<IdleWarning> warnings_;
};

}  // namespace lab
}  // namespace allot
