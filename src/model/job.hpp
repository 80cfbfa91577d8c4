// A job: what was asked for, and the terms on which it was admitted.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.hpp"
#include "model/names.hpp"
#include "model/node_choice.hpp"
#include "model/resources.hpp"
#include "model/sparse.hpp"

namespace allot {

enum class WorkloadClass : std::uint8_t { interactive, training, batch, serving };

template <>
inline constexpr auto names<WorkloadClass> =
    std::to_array<std::string_view>({"interactive", "training", "batch", "serving"});

enum class JobState : std::uint8_t { waiting, running, stopping, finished, failed, cancelled, stopped };

template <>
inline constexpr auto names<JobState> =
    std::to_array<std::string_view>({"waiting", "running", "stopping", "finished", "failed", "cancelled", "stopped"});

constexpr bool has_ended(JobState state) { return state >= JobState::finished; }

inline constexpr std::string_view normal_tier = "normal";
inline constexpr std::string_view best_effort_tier = "best-effort";

inline constexpr Duration default_max_loss = std::chrono::minutes{15};

/// Jobs that were submitted together, as a sweep.
struct ArrayMember {
  JobId array{};  ///< The array's first job.
  int index = 0;
  std::optional<int> max_running;

  friend bool operator==(const ArrayMember&, const ArrayMember&) = default;
};

/// Members of a gang that are alike. Each lies whole on one node, which it may share with others.
struct Members {
  int count = 1;
  Resources each;
  NodeChoice choice;  ///< Its tolerations are the only ones that count for them. The job's rules hold as well.

  friend auto operator<=>(const Members&, const Members&) = default;
};

/// What a user asks for. Whatever is left out comes from the policy.
struct JobRequest {
  std::string name;
  std::string team;
  std::string user;
  SparseString project;
  Resources resources;  ///< For the whole job.
  std::optional<int> nodes;
  WorkloadClass job_class = WorkloadClass::training;
  std::string tier{normal_tier};
  int priority = 0;
  std::optional<Duration> min_runtime;
  std::optional<Duration> time_limit;
  std::optional<Duration> grace;
  std::optional<Time> deadline;
  std::optional<bool> resumable;
  std::optional<bool> preemptible;
  std::optional<bool> checkpoints;           ///< It saves when it is told to stop.
  std::optional<Duration> checkpoint_every;  ///< It saves only by itself, after each so much work in a run.
  std::optional<Duration> max_loss;          ///< It counts only if it is above its team's.
  SparseVector<std::string> pools;           ///< Choices, best first; any when empty.
  SparseVector<std::string> gpu_models;      ///< Likewise.
  Bytes gpu_memory = 0;
  SparseString data;
  SparseVector<JobId> after;  ///< It waits until these have finished, and ends if one of them ends otherwise.
  std::optional<ArrayMember> array;
  SparseString service;  ///< That it is a replica of. Only allot itself sets this.
  NodeChoice choice;
  /// If there are any, `resources` is their sum, and `nodes` is either absent or their number: one on each node.
  SparseVector<Members> members;
  bool limit_per_run = false;          ///< Each run has the whole time limit, as under Slurm.
  bool stateless = false;              ///< It has no work to lose, as a Deployment's pod.
  bool saves_on_time = false;          ///< Its `checkpoint_every` is a fact, as in a replay, and not only its word.
  std::optional<int> segment;          ///< Then it is each so many of its nodes that lie `within` one domain.
  SparseString within;                 ///< The level of which one domain must hold all its nodes.
  std::optional<Duration> within_for;  ///< After waiting this long it takes any place.

  friend bool operator==(const JobRequest&, const JobRequest&) = default;
};

/// A job's side of the contract, fixed at submission: a later policy does not change it.
struct Terms {
  Duration min_runtime{};
  Duration grace{};
  std::optional<Duration> time_limit;
  std::optional<Duration> idle_timeout;
  bool resumable = true;
  bool preemptible = true;
  bool checkpoints = false;  ///< It saves when it is told to stop.
  Duration max_loss = default_max_loss;

  friend bool operator==(const Terms&, const Terms&) = default;
};

/// A request that was admitted.
struct Job {
  JobId id{};
  Time submitted;
  JobRequest request;
  Terms terms;
  bool on_hold = false;
  SparseString waits_for;  ///< What its cluster's manager still needs before it can start, in words.
  /// When it last came free of a hold, its dependencies or its manager, if any of those ever kept it out of the queue.
  std::optional<Time> ready_since;

  [[nodiscard]] Gpus gpus() const { return request.resources.gpus; }
  [[nodiscard]] bool is_ready() const { return !on_hold && waits_for.empty(); }

  friend bool operator==(const Job&, const Job&) = default;
};

}  // namespace allot
