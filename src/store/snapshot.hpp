// A consistent copy of a live database, for a backup.
#pragma once

#include <filesystem>

namespace allot::store {

/// Copies a database as of one instant into an empty file, and checks the copy. It only reads the original, whatever
/// the version of its schema, and holds up nobody who writes to it. The copy has no environment of a job that has
/// ended. Throws StoreError.
void take_snapshot(const std::filesystem::path& original, const std::filesystem::path& copy);

}  // namespace allot::store
