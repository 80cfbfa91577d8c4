// Why a job waits, and when it will start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

/// Why a job waits: one type for each rule that can hold it.
namespace reason {

struct OnHold {};

/// Its cluster's manager cannot start it yet.
struct NotReady {
  std::string waits_for;
};

struct Dependencies {
  std::vector<JobId> unfinished;
};

struct ArrayFull {
  int max_running = 0;
};

struct BudgetSpent {
  std::string team;
  GpuTime amount{};
  Time until;
  bool for_lack_of_saves = false;  ///< It would run as best-effort, if it could save.
};

/// It is not preemptible, and its team's guarantee does not cover it for as long as it may run.
struct NeedsGuarantee {
  Gpus lasting;  ///< The least that the guarantee will be in that time.
  Gpus taken;    ///< By other non-preemptible runs.
};

struct AtLimit {
  std::string team;
  std::optional<std::string> user;  ///< If the limit is `per_user`.
  Gpus limit;
  Gpus in_use;
  /// If the job cannot save and the limit is only going to be so low. `in_use` is then by other such runs.
  std::optional<Time> from;
};

/// It has a claim on GPUs whose runs are exiting.
struct VictimsStopping {
  std::vector<JobId> victims;
  Time due;
};

/// It may preempt these jobs' runs, but not yet.
struct MinimumRuntimes {
  std::vector<JobId> victims;
  Time until;
  bool earmarked = false;  ///< Whether GPUs are earmarked for it meanwhile.
};

/// It needs the GPUs of runs that a stop would cost work. They have to save, or to end.
struct UnsavedWork {
  struct Holder {
    JobId job{};
    Time unsaved_since;
  };

  std::vector<Holder> holders;  ///< The one with the most at stake first.
  Time until = never;           ///< When their next saves or their time limits are expected to let it start.
  bool earmarked = false;       ///< Whether GPUs are earmarked for it meanwhile.
};

/// It would fit, but on a guarantee that is not lent to it.
struct NotLent {
  std::string team;
  bool only_stoppable = false;  ///< Otherwise it is the team's `lend.gpus` that is reached.
};

/// It would fit, but another job has an earmark or a claim on those GPUs.
struct EarmarkedForAnother {
  JobId job{};
  Time until;
};

/// The GPUs of nodes that are closed to a job, or that close before it could be gone.
struct ClosedGpus {
  Gpus reserved;  ///< For other teams.
  Gpus out;       ///< By outages.
};

/// It would fit on nodes that are closed to it, or that close before it could be gone.
struct NodesClosed {
  std::string node;
  std::variant<OutageKind, std::string> cause;  ///< An outage, or the name of a reservation.
  Span closed;
  bool for_lack_of_saves = false;  ///< It could be gone in time, if it could save.
  int nodes_needed = 1;            ///< Closed ones, with `node`.
  ClosedGpus others;               ///< On all the nodes that it may use, but for `node`.
};

/// It would fit on the node, but some of that has failed or is used by others than allot.
struct CapacityTaken {
  std::string node;
  Resources taken;
};

/// What is free of the GPUs that fractions lie on.
struct SharedGpus {
  int count = 0;  ///< Of those with any room.
  Gpus free;
  Gpus most_free;  ///< On one.
};

/// What it needs is in use by runs that it may not preempt. The figures are for the nodes that it may use.
struct NoRoom {
  Gpus free;
  Gpus most_free_on_a_node;
  Gpus non_preemptible;
  Gpus guaranteed;                       ///< Held by other teams, and not borrowed.
  Gpus higher_tier;                      ///< Held by runs of a higher tier.
  Gpus fair_share;                       ///< Held by teams that are not far enough ahead of their shares.
  Gpus own_team;                         ///< Held by runs of its own team that were ahead of it.
  Gpus unsaved;                          ///< Held by protected runs that it could otherwise stop.
  Gpus stoppable;                        ///< Not enough, or not in the right places.
  Gpus taken;                            ///< Failed, or used by others than allot.
  Gpus too_large;                        ///< Held by runs that are too large to stop for so little, as yet.
  bool short_of_cpus_or_memory = false;  ///< It would fit on the free GPUs.
  ClosedGpus closed;                     ///< They count in no other figure.
  SharedGpus shared;                     ///< Its `free` is a part of the one above.
};

/// It would fit, but not within one domain of the level that it asks for.
struct NoDomain {
  std::string level;
  std::optional<int> segment;
  Gpus most_free;      ///< In any one domain.
  Time until = never;  ///< When it takes any place.
};

/// The policy or the cluster has changed since it was admitted, and no node can take it now.
struct NoSuitableNodes {};

/// Its pool's plan starts it later, or not within the horizon.
struct Planned {
  std::string pool;
  std::optional<Time> start;
  Time horizon;
};

}  // namespace reason

using Reason =
    std::variant<reason::OnHold, reason::Dependencies, reason::ArrayFull, reason::BudgetSpent, reason::NeedsGuarantee,
                 reason::AtLimit, reason::VictimsStopping, reason::MinimumRuntimes, reason::EarmarkedForAnother,
                 reason::NodesClosed, reason::CapacityTaken, reason::NoRoom, reason::NoSuitableNodes, reason::Planned,
                 reason::NotReady, reason::UnsavedWork, reason::NotLent, reason::NoDomain>;

/// The first point of the queue's order on which two jobs differ. `own_team`: the job behind has to wait for others of
/// its own team, and it is those that the job ahead comes before.
enum class Precedence : std::uint8_t {
  guarantee,
  express,
  tier,
  share,
  priority,
  deadline,
  user,
  age,
  own_team,
  service
};

template <>
inline constexpr auto names<Precedence> = std::to_array<std::string_view>(
    {"guarantee", "express", "tier", "share", "priority", "deadline", "user", "age", "own-team", "service"});

struct JobAhead {
  JobId job{};
  std::string team;
  Gpus gpus;
  Precedence because = Precedence::age;
};

struct Estimate {
  Time start;
  /// It starts by then, unless a later arrival or an outage comes between. Otherwise it probably starts then.
  bool promised = false;
  /// Nothing says how long some runs in its pools will take, so they were taken to go on until they are stopped.
  bool lacks_durations = false;
};

/// A change to a request, and what it would bring. Each one has been tried on a copy of the engine.
struct Advice {
  struct MinRuntime {
    Duration value;
  };
  struct TimeLimit {
    Duration value;
  };
  struct FewerGpus {
    Gpus value;
  };
  struct BestEffort {};
  struct Preemptible {};
  struct Checkpoints {};

  std::variant<MinRuntime, TimeLimit, FewerGpus, BestEffort, Preemptible, Checkpoints> change;
  bool express = false;
  bool starts_now = false;
};

/// The whole answer to "why is my job waiting?".
struct Explanation {
  Reason reason;
  std::size_t jobs_ahead = 0;
  std::vector<JobAhead> ahead;  ///< The first few.
  std::optional<Estimate> estimate;
  std::vector<Advice> advice;
};

}  // namespace allot
