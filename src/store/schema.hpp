// Brings a database to this release's version.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "store/database.hpp"

namespace allot::store {

/// The version of the first release. No older database can be opened.
inline constexpr std::int64_t first_version = 11;

/// The script that makes the first version, and then those that take each version to the next.
std::span<const std::string_view> migrations();

std::int64_t latest_version(std::span<const std::string_view> scripts = migrations());

/// 0 for an empty database. Refuses one that is older than the first version, or newer than the scripts.
std::int64_t known_version(const Database& database, std::span<const std::string_view> scripts = migrations());

/// Runs the scripts that the database has not seen, all or none.
void migrate(Database& database, std::span<const std::string_view> scripts);

}  // namespace allot::store
