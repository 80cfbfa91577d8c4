// What `allot doctor` checks on Slurm.
#pragma once

#include <optional>

#include "cli/admin/doctor/findings.hpp"
#include "cli/admin/doctor/server_checks.hpp"

namespace allot::cli::doctor {

/// Slurm's settings, against the server's policy or else the default one.
Findings check_slurm(const std::optional<ServerStatus>& server);

}  // namespace allot::cli::doctor
