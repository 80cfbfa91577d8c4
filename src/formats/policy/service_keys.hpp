// Reads the policy's services and planned pools.
#pragma once

#include <vector>

#include "formats/yaml.hpp"
#include "model/service.hpp"

namespace allot {

/// From 0.5 to 0.999.
double parse_quantile(std::string_view text);

/// The `services` of a team, whose path is `team`.
std::vector<Service> read_services(const Section& owner, const std::string& team);

/// Those of the policy's `pools` that are planned.
std::vector<Planning> read_planned_pools(const Section& top);

}  // namespace allot
