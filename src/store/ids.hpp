// The ids that a database has given out.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/database.hpp"

namespace allot::store {

/// The last id of each of the tables `jobs`, `runs`, `events` and `audit`. They only rise, and every change that
/// anybody has been told of has raised one.
using LastIds = std::map<std::string, std::int64_t>;

/// A table that has never had a row is left out.
LastIds last_ids(const Database& database);
std::int64_t last_id(const Database& database, const std::string& table);
/// The table's next row gets a higher id than this.
void skip_ids(Database& database, const std::string& table, std::int64_t up_to);

/// The job that this many others have followed, or 0. Ids have gaps, so it cannot be worked out.
JobId job_before_latest(const Database& database, std::int64_t count);

/// Whether the id lies in a gap that a restore or a repair has left, so that this database never knew such a job.
bool was_skipped(const Database& database, JobId job);

}  // namespace allot::store
