// What `allot doctor` checks on one machine. Without a server's status, these judge as if one were started from here.
#pragma once

#include <optional>

#include "cli/admin/doctor/findings.hpp"
#include "cli/admin/doctor/server_checks.hpp"

namespace allot::cli::doctor {

Findings check_driver();
Findings check_cgroups(const std::optional<ServerStatus>& server);
Findings check_permissions(const std::optional<ServerStatus>& server);
/// Runs a command as a job would be run, in a temporary folder of its own.
Findings check_back_end();

}  // namespace allot::cli::doctor
