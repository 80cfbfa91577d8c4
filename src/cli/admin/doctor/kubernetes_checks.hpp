// What `allot doctor` checks on Kubernetes.
#pragma once

#include <optional>

#include "cli/admin/doctor/findings.hpp"
#include "cli/admin/doctor/server_checks.hpp"

namespace allot::cli::doctor {

/// The connection that a server would make from here, and the rights that it would have.
Findings check_kubernetes(const std::optional<ServerStatus>& server);

}  // namespace allot::cli::doctor
