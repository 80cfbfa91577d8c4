// A job of Slurm or Kubernetes names no team. Its home, which is its account or its namespace, says whose it is.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/policy.hpp"

namespace allot {

enum class HomeKind : std::uint8_t { account, name_space };

/// The path of the leaf that lists the home, or else has it as its path or as its own name if only one has (accounts
/// compare without case). Throws BadInput that says why not, and what to write in the policy.
std::string team_of(const Policy& policy, HomeKind kind, std::string_view home);

/// The first that the team lists, or else its own name.
std::string home_of(const Policy& policy, HomeKind kind, std::string_view team);

/// Throws BadInput if two teams list the same home.
void check_homes(const Policy& policy, std::string_view file);

}  // namespace allot
