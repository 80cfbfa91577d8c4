// This folder looks after the state folder: backup and restore, the repair of a damaged database, and pruning.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace allot::server {

/// The files of a backup, beside its manifest.
namespace backup_files {

/// Not the state folder's name for it: a server that was started on a backup would start its open runs again.
inline const std::string database = "snapshot.db";
/// When it was taken, in Unix milliseconds.
inline const std::string time = "taken";
/// Each is copied if the state folder has it.
inline constexpr std::array small{"node-name", "failed-gpus"};
/// Only in a backup of an older allot's. It is not restored, since it may have been replaced after a leak.
inline const std::string admin_token = "admin.token";

/// "logs/12.log".
bool is_log(std::string_view path);

}  // namespace backup_files

enum class Logs : std::uint8_t { left_out, included };

struct Backup {
  Time taken;
  std::uintmax_t bytes = 0;
  std::size_t logs = 0;
};

/// Makes a new folder from which the state folder can be restored. It appears whole or not at all. A server may be
/// running, of any version, and is not disturbed.
Backup back_up(const std::filesystem::path& state, const std::filesystem::path& target, Logs logs);

}  // namespace allot::server
