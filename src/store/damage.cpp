#include "store/damage.hpp"

#include <concepts>
#include <utility>

#include <fmt/core.h>

#include "model/job_command.hpp"
#include "store/encoding.hpp"
#include "store/records.hpp"

namespace allot::store {
namespace {

using RecordKind = DamagedRecord::Kind;

template <typename T>
constexpr RecordKind kind_of_record = RecordKind::document;
template <>
constexpr RecordKind kind_of_record<Run> = RecordKind::run;
template <>
constexpr RecordKind kind_of_record<JobCommand> = RecordKind::command;
template <>
constexpr RecordKind kind_of_record<JobRecord> = RecordKind::job;

/// A key that is missing keeps its default, so it is not enough that the JSON parses.
template <typename T>
std::optional<T> if_intact(const Row& row) {
  try {
    T value = decode<T>(row.text(0));
    if constexpr (std::same_as<T, JobRecord>) {
      if (number(value.job.id) != row.integer(1)) return std::nullopt;
    } else if constexpr (std::same_as<T, Run>) {
      if (number(value.id) != row.integer(1) || number(value.job) != row.integer(2)) return std::nullopt;
    }
    return value;
  } catch (const StoreError&) {
    return std::nullopt;
  }
}

template <typename T>
DamagedRecord damage_in(const Row& row) {
  return {.kind = kind_of_record<T>, .row = row.integer(1), .owner = row.text(2)};
}

template <typename T>
void find_damaged(const Database& database, const std::string& sql, std::vector<DamagedRecord>& found) {
  database.for_each(sql, {}, [&](const Row& row) {
    if (!if_intact<T>(row)) found.push_back(damage_in<T>(row));
  });
}

}  // namespace

std::string DamagedRecord::in_words() const {
  if (kind == Kind::document) return fmt::format("the stored value '{}' is damaged", owner);
  if (kind == Kind::job) return fmt::format("the record of job {} is damaged", owner);
  return fmt::format("{} of job {} is damaged", kind == Kind::run ? "the record of a run" : "the command", owner);
}

std::string how_to_repair(const std::filesystem::path& state) {
  return fmt::format("stop the server, and run: allot doctor --repair --state '{}'", state.string());
}

template <typename T>
T read_record(const Database& database, const Row& row) {
  if (std::optional<T> value = if_intact<T>(row)) return std::move(*value);
  throw DamageError{fmt::format("{}; {}", damage_in<T>(row).in_words(), how_to_repair(database.file().parent_path()))};
}

template JobRecord read_record(const Database&, const Row&);
template Run read_record(const Database&, const Row&);
template JobCommand read_record(const Database&, const Row&);

void check_integrity(const Database& database) {
  database.for_each("PRAGMA integrity_check(1)", {}, [&](const Row& row) {
    if (row.text(0) != "ok") throw_damaged_file(database.file(), row.text(0));
  });
}

std::vector<DamagedRecord> damaged_records(const Database& database) {
  const std::string document = "SELECT document, rowid, name FROM documents WHERE name = ";
  std::vector<DamagedRecord> found;
  find_damaged<Time>(database, document + "'clock'", found);
  find_damaged<std::vector<Claim>>(database, document + "'claims'", found);
  find_damaged<std::vector<Earmark>>(database, document + "'earmarks'", found);
  find_damaged<Orders>(database, document + "'orders'", found);
  find_damaged<Run>(database, "SELECT run, id, job FROM runs", found);
  find_damaged<JobCommand>(database,
                           "SELECT commands.command, commands.id, min(jobs.id) FROM commands"
                           " JOIN jobs ON jobs.command = commands.id GROUP BY commands.id",
                           found);
  find_damaged<JobRecord>(database, "SELECT record, id, id FROM jobs", found);
  return found;
}

}  // namespace allot::store
