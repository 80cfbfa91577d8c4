// Why an exception cannot be asked for or approved.
#pragma once

#include <optional>
#include <string>

#include "model/cluster.hpp"
#include "model/exception.hpp"
#include "model/policy.hpp"

namespace allot {

/// Why an exception cannot be made, in words. Nothing if it can.
using Obstacle = std::optional<std::string>;

/// What stands in its way whatever its source: the team is gone, say, or has no limit to raise.
Obstacle obstacle_to_asking(const Policy& policy, const Cluster& cluster, const Exception& exception);

/// That, or what keeps its source from giving it for the whole of its time. `pool` is the exception's.
Obstacle obstacle_to_giving(const Policy& policy, const Cluster& cluster, const PoolSize& pool,
                            const Exception& exception);

/// "team research", or "the cluster".
std::string source_in_words(const Exception& exception);

}  // namespace allot
