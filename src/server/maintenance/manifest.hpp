// The checksums of a backup.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace allot::server {

/// The SHA-256 of each file of a backup, by its path there. It is stored as `sha256sum` would write it.
using Manifest = std::map<std::string, std::string>;

void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);
/// Throws BadInput if there is none.
Manifest read_manifest(const std::filesystem::path& folder);

std::string digest_of_file(const std::filesystem::path& file);
/// Copies as much as the file holds now to a new one, for its owner alone, and returns the digest of that.
std::string copy_with_digest(const std::filesystem::path& from, const std::filesystem::path& to);
/// Makes the folder's files survive a loss of power.
void sync_files(const std::filesystem::path& folder);

}  // namespace allot::server
