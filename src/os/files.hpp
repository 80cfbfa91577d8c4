// Reads files and folders, and writes files whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot::os {

/// Nothing if there is no such file, or it is not ours to read.
std::optional<std::string> read_file(const std::filesystem::path& path);

enum class Survives : std::uint8_t { crash, power_loss };

/// Nothing stands for what the umask gives.
using Permissions = std::optional<std::filesystem::perms>;
inline constexpr Permissions owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

/// Readers find the old content or the new, never a part. A failure is a std::system_error, and leaves no file behind.
void replace_file(const std::filesystem::path& path, std::string_view content, Survives survives,
                  Permissions permissions = owner_only);

/// Likewise, but it fails with `file_exists` rather than replace anything.
void create_file(const std::filesystem::path& path, std::string_view content, Survives survives,
                 Permissions permissions = owner_only);

/// The number with which each name in the folder begins, if it has one: 12 for "12", and again for "12.log".
std::vector<std::int64_t> numbers_in(const std::filesystem::path& folder);

/// Makes the folder's list of files survive a loss of power, if its permissions and its file system allow.
void sync_folder(const std::filesystem::path& path);

/// Makes the folder, for its owner alone, and its parents. One that exists is left as it is.
void make_private_folder(const std::filesystem::path& path);

}  // namespace allot::os
