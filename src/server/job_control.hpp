#pragma once

#include <vector>

#include "server/identity.hpp"
#include "server/scheduler.hpp"

// What can be done to jobs after they are submitted. Each function acts on those of the jobs that are in the right
// state, and returns their ids. Except for `cancel`, it is BadInput if there are none.

namespace allot::server {

std::vector<JobId> cancel(Scheduler& scheduler, const std::vector<JobRecord>& jobs, const Caller& caller);
std::vector<JobId> set_on_hold(Scheduler& scheduler, const std::vector<JobRecord>& jobs, bool on_hold);
std::vector<JobId> set_priority(Scheduler& scheduler, const std::vector<JobRecord>& jobs, int priority,
                                const Caller& caller);

/// Stops a running job as the policy might, so that it is resumed.
void drill(Scheduler& scheduler, const JobRecord& record);

}  // namespace allot::server
