// What goes into the engine and comes out of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/job.hpp"
#include "model/run.hpp"

namespace allot {

/// Why a request is not admitted, and what to change.
struct Refusal {
  std::string message;
};

/// An administrator may submit to any team, at any priority. A member is known to be in the team, whatever its list
/// says.
enum class Authority : std::uint8_t { user, administrator, member };

/// How a run's processes ended.
enum class Exit : std::uint8_t {
  succeeded,    ///< The job is done, even if the run had been told to stop.
  failed,       ///< Likewise, with a failure.
  retry,        ///< It failed, and the job goes back in the queue.
  stopped,      ///< It was told to stop, and did.
  node_failed,  ///< It was lost.
};

struct Aftermath {
  Run run;
  JobState state = JobState::waiting;  ///< `waiting` if the job is back in the queue; otherwise the engine forgets it.
  std::vector<JobId> dropped;          ///< Jobs that depended on it, directly or not, and now can never start.
};

struct IdleWarning {
  RunId run{};
  JobId job{};
  Time ends;
};

/// Each run is given as it stands after the decision, ready to be stored.
struct Decisions {
  std::vector<Run> starts;
  std::vector<Run> stops;
  std::vector<Run> demotions;  ///< Runs that became best-effort.
  std::vector<IdleWarning> warnings;
  std::vector<JobId> released;  ///< Jobs whose `ready_since` has changed since the last decision. Some may have ended.
  Time wake = never;            ///< When to decide again if nothing happens first.
};

/// What an engine is rebuilt from, after a restart or under another policy.
struct Saved {
  std::vector<Job> jobs;  ///< Those that have not ended, by id. `after` names only jobs among these.
  std::vector<Run> runs;  ///< By id: all runs of those jobs, and others that ended after `Engine::remembers_since`.
  std::vector<Claim> claims;
  std::vector<Earmark> earmarks;
  RunId last_run{};  ///< The highest id ever stored.
};

/// A plain engine gives every job class its turn in every decision, and asks the rules about every team's runs. Tests
/// use it to show that the indexes change no decision.
enum class Mode : std::uint8_t { fast, plain };

}  // namespace allot
