// Finds what has been damaged in a database. `server::repair` deals with it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "store/database.hpp"

namespace allot::store {

/// A row whose value cannot be read.
struct DamagedRecord {
  enum class Kind : std::uint8_t { document, run, command, job };

  Kind kind{};
  std::int64_t row = 0;
  std::string owner;  ///< The id of its job, or the document's name.

  /// "the record of job 12 is damaged".
  [[nodiscard]] std::string in_words() const;
};

/// What an administrator does about such a record.
std::string how_to_repair(const std::filesystem::path& state);

/// Of a JobRecord, a Run or a JobCommand, from a row of the value, its id and its job's id. Throws DamageError, with
/// the job and the remedy.
template <typename T>
T read_record(const Database& database, const Row& row);

/// Throws DamageError if SQLite finds a fault in the file.
void check_integrity(const Database& database);
/// In the order of their kinds. It reads them all.
std::vector<DamagedRecord> damaged_records(const Database& database);

}  // namespace allot::store
