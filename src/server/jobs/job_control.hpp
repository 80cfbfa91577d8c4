// What can be done to jobs after they are submitted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/auth/identity.hpp"
#include "server/core/scheduler.hpp"
#include "server/policy/forced_stops.hpp"

namespace allot::server {

/// Each names a job or an array.
using JobNames = std::vector<std::string>;

/// With their labels.
using ChangedJobs = std::map<JobId, std::string>;

std::vector<JobId> ids_of(const ChangedJobs& jobs);

// These act in one step, so that no job starts in the place of another that is named with it. They act on those jobs
// that are in the right state, and return them. Except for `cancel`, a name that has none is BadInput.
// If the caller may not change one of the jobs, none is changed. Very many leave the scheduler a backlog.
ChangedJobs cancel(Scheduler& scheduler, const JobNames& names, const Caller& caller);
ChangedJobs set_on_hold(Scheduler& scheduler, const JobNames& names, bool on_hold, const Caller& caller);
ChangedJobs set_priority(Scheduler& scheduler, const JobNames& names, int priority, const Caller& caller);

/// Stops a running job as the policy might, so that it is resumed. Returns what that costs. Another user's work is
/// destroyed only by an administrator's force.
Stakes drill(Scheduler& scheduler, const JobRecord& record, const Caller& caller, const Consent& consent);

/// The job can resume from where it was at `time`, in the run with that number or else the present one. Returns why
/// that changes nothing, if it does not.
std::optional<std::string> report_save(Scheduler& scheduler, const JobRecord& record,
                                       std::optional<std::int64_t> attempt, Time time, const Caller& caller);

}  // namespace allot::server
