// `allot doctor --repair`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/maintenance/recovery.hpp"

namespace allot::server {

struct Repair {
  std::vector<std::string> records;  ///< What became of each damaged one.
  std::optional<Recovery> recovery;  ///< If the database had lost changes.
  bool has_lost_policy = false;
};

/// Gives up what a state folder's database has lost or cannot read, so that a server can go on with the rest. Throws
/// if a server is using the folder, or SQLite finds the file itself damaged.
Repair repair(const std::filesystem::path& state);

}  // namespace allot::server
