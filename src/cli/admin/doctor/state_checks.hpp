// What `allot doctor` checks in a state folder.
#pragma once

#include <filesystem>
#include <string>

#include "cli/admin/doctor/findings.hpp"

namespace allot::cli::doctor {

/// For a server that runs as `user`. It changes nothing, and the server may be running.
Findings check_state(const std::filesystem::path& folder, const std::string& user);

}  // namespace allot::cli::doctor
