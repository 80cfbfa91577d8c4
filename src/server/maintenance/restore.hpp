// `allot restore`.
#pragma once

#include <filesystem>

#include "server/maintenance/recovery.hpp"

namespace allot::server {

/// Fills a new or empty state folder from a backup. Throws BadInput if the folder is neither, or the backup is damaged,
/// and then leaves nothing in it.
Recovery restore(const std::filesystem::path& backup, const std::filesystem::path& state);

}  // namespace allot::server
