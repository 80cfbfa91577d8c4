// What a policy would do to today's jobs, if none came or ended meanwhile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/core/scheduler.hpp"
#include "server/policy/forced_stops.hpp"

namespace allot::server {

/// A job that could never start, or never be resumed.
struct Stranded {
  JobId job{};
  std::string why;
};

struct PolicyEffects {
  std::vector<Run> stops;          ///< Runs that would be stopped, and would not have been, or not so soon.
  std::vector<Run> demotions;      ///< Runs that would become best-effort now.
  std::vector<Run> starts;         ///< Runs that would start now.
  std::optional<Time> seen_until;  ///< If it was too much work to foresee the stops from then on.
  // Of the jobs that wait, or would after their stop:
  std::vector<Stranded> stranded;
  std::vector<JobId> lose_tier;  ///< Those that would wait as normal ones.
};

/// The work that finds them, which is long, and which any thread may do. The policy must suit the cluster and the jobs.
std::function<PolicyEffects()> search_for_effects(const Policy& policy, Scheduler& scheduler);

/// What it would put at stake beyond the policy in force.
Stakes stakes_of(const Policy& policy, Scheduler& scheduler);

/// What the limits and reservations of the policy in force put at stake.
Stakes stakes_of_policy_in_force(Scheduler& scheduler);

}  // namespace allot::server
