#pragma once

#include <span>
#include <string_view>

#include "store/database.hpp"

namespace allot::store {

/// The scripts that take the schema from each version to the next, starting from an empty database.
std::span<const std::string_view> migrations();

/// Runs the scripts that the database has not seen, all or none. Refuses a database that a newer allot wrote.
void migrate(Database& database, std::span<const std::string_view> scripts);

}  // namespace allot::store
