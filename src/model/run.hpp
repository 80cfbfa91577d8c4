// A run: one stretch of a job on its GPUs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"

namespace allot {

enum class Outcome : std::uint8_t {
  running,
  finished,  ///< Its command exited by itself, with whatever status.
  preempted,
  reclaimed,
  reserved,
  limit,
  budget,
  drained,
  idle,
  time_limit,
  node_failed,
  cancelled,
  drilled,
  scaled,   ///< A replica that its service no longer needs.
  refused,  ///< It never began, since its back end would not start it. It has no length.
};

template <>
inline constexpr auto names<Outcome> = std::to_array<std::string_view>(
    {"running", "finished", "preempted", "reclaimed", "reserved", "limit", "budget", "drained", "idle", "time-limit",
     "node-failed", "cancelled", "drilled", "scaled", "refused"});

/// The rule under which a run gives way to a job.
enum class PreemptionRule : std::uint8_t {
  best_effort,
  guarantee,
  tier,
  express,
  share,
  priority,
  overtook,
  backfill,
  plan,
  service,
  move,
};

template <>
inline constexpr auto names<PreemptionRule> =
    std::to_array<std::string_view>({"best-effort", "guarantee", "tier", "express", "share", "priority", "overtook",
                                     "backfill", "plan", "service", "move"});

/// What a run has of one node.
struct Part {
  std::string node;
  Resources resources;
  std::vector<int> members;  ///< For a gang: how many of each of its kinds of member lie there.
  std::optional<int> gpu;    ///< For a fraction: which of the node's shared GPUs it lies on, from 0.

  friend bool operator==(const Part&, const Part&) = default;
};

struct GaveWay {
  JobId to{};
  PreemptionRule rule = PreemptionRule::best_effort;

  friend bool operator==(const GaveWay&, const GaveWay&) = default;
};

/// The jobs that were ahead in the queue when a run got its GPUs, and to which it gives way.
struct Debts {
  Time since;
  /// The GPUs held by its own user, and by each user of its team whose jobs it passed. Empty if it passed none.
  std::map<std::string, Gpus> held_by_user;
  /// The jobs whose earmarked GPUs it uses meanwhile.
  std::vector<JobId> backfills;

  friend bool operator==(const Debts&, const Debts&) = default;
};

/// The latest point from which a run's job can resume.
struct Save {
  Time time;
  Time reported;      ///< When allot heard of it.
  Duration interval;  ///< After how long the next is to be expected, going by the earlier ones.

  friend bool operator==(const Save&, const Save&) = default;
};

/// It says all that the accounts need, without its job.
struct Run {
  RunId id{};
  JobId job{};
  int attempt = 1;  ///< Counts the job's runs from 1.
  std::string team;
  std::string user;
  std::string pool;
  std::vector<Part> parts;
  std::string tier{normal_tier};  ///< The one at which it started.
  bool express = false;
  Duration min_runtime{};
  Debts debts;

  Time start;
  std::optional<Time> stop;  ///< When it was told to.
  std::optional<Time> end;
  std::optional<Time> best_effort_since;
  Outcome outcome = Outcome::running;  ///< Known from the stop on.
  std::optional<GaveWay> gave_way;

  std::optional<Save> last_save;
  Duration lost{};  ///< The work that its stop or its node's failure destroyed. Known at its end.
  /// From when an outage, a reservation or a limit may stop it whatever it loses, as an administrator has ordered.
  std::optional<Time> forced_from;
  std::optional<Time> spared_until;  ///< The back end has refused to stop it.
  std::optional<Time> idle_warned;   ///< The beginning of the idle time that its owner has been warned of.
  bool needs_reservation = false;    ///< It is not preemptible, and its team's guarantee did not allow it to start.

  [[nodiscard]] Gpus gpus() const {
    Gpus total;
    for (const Part& part : parts) total += part.resources.gpus;
    return total;
  }
  [[nodiscard]] bool is_on_any(const std::vector<std::string>& nodes) const {
    return std::ranges::find_first_of(parts, nodes, {}, &Part::node) != parts.end();
  }
  [[nodiscard]] Time minimum_ends() const { return start + min_runtime; }
  [[nodiscard]] Time charged_until(Time now) const { return best_effort_since.value_or(end.value_or(now)); }

  friend bool operator==(const Run&, const Run&) = default;
};

/// GPUs that are kept for a waiting job. An earmark lasts from one decision to the next, so it is stored.
struct Earmark {
  struct Awaited {
    RunId run{};
    Part part;

    friend bool operator==(const Awaited&, const Awaited&) = default;
  };

  JobId job{};
  std::string pool;
  Time until;
  bool by_guarantee = false;
  bool for_a_move = false;
  bool is_late = false;
  Time made;  ///< When the whole pool was last searched for it.
  std::vector<RunId> victims;
  std::vector<RunId> unsaved;
  std::vector<Awaited> awaited;
  std::vector<Part> kept_free;
  std::vector<std::string> nodes;  ///< On which the job would lie.
  std::vector<std::string> freed;  ///< On which room has come free since.

  friend bool operator==(const Earmark&, const Earmark&) = default;
};

/// A waiting job's right to GPUs that stopping runs still hold. It counts against the job's team.
struct Claim {
  Run run;  ///< The run that it will become; `start` is when the claim was made.
  std::vector<RunId> victims;
  Time due;  ///< By when every run in its way must have exited.

  friend bool operator==(const Claim&, const Claim&) = default;
};

}  // namespace allot
