// Finds what contradicts itself in a policy. `file` names the policy in messages. A rule that came from elsewhere has
// line 0, and only the file is named.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

/// Throws BadInput for a contradiction that shows without a cluster. Rules dated in the past are checked too.
void check_policy(const Policy& policy, std::string_view file);

/// Throws BadInput for any contradiction, and gives whole nodes to the reservations that ask for GPUs.
Policy fit_to_cluster(Policy policy, const Cluster& cluster, std::string_view file);

/// The same, for the reservations alone.
Policy fit_reservations(Policy policy, const Cluster& cluster, std::string_view file);

/// What is allowed but probably not meant, a line each. With a cluster, the policy must have been fitted to it.
std::vector<std::string> policy_warnings(const Policy& policy, const Cluster* cluster, std::string_view file);

}  // namespace allot
