#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace allot::os {

/// Nothing if there is no such file, or it is not ours to read.
std::optional<std::string> read_file(const std::filesystem::path& path);

enum class Survives : std::uint8_t { crash, power_loss };

/// Readers find the old content or the new, never a part. The file is for its owner alone.
void replace_file(const std::filesystem::path& path, std::string_view content, Survives survives);

/// Makes the folder's list of files survive a loss of power.
void sync_folder(const std::filesystem::path& path);

/// Makes the folder, for its owner alone, and its parents. One that exists is left as it is.
void make_private_folder(const std::filesystem::path& path);

}  // namespace allot::os
