// For a command that does not say where, or with what, it is to run as this Unix user.
#pragma once

#include <string>

#include "model/job_command.hpp"

namespace allot::server {

/// Enough to find programs, and nothing that could be a secret.
Environment plain_environment(const std::string& user);

std::string home_directory(const std::string& user);

}  // namespace allot::server
