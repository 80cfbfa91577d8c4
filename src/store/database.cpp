#include "store/database.hpp"

#include <fmt/core.h>

#include "store/sqlite.hpp"

namespace allot::store {
namespace {

constexpr int patience_ms = 5000;

/// The value outlives the statement's use of it, so SQLite need not copy it.
int bind_value(sqlite3_stmt* statement, int position, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return SQLITE(bind_int64)(statement, position, *number);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return SQLITE(bind_text64)(statement, position, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  return SQLITE(bind_null)(statement, position);
}

/// Even a reader makes a write-ahead log beside the database, unless it is told that nobody writes. While anybody does,
/// there is one already.
std::string uri_for(const std::filesystem::path& file, Database::Purpose purpose) {
  std::string uri = "file:";
  for (const unsigned char letter : file.string()) uri += fmt::format("%{:02x}", letter);
  if (purpose == Database::Purpose::use) return uri + "?mode=rwc";
  return uri + (std::filesystem::exists(file.string() + "-wal") ? "?mode=ro" : "?mode=ro&immutable=1");
}

/// SQLite would go on writing to a file that has been deleted, and what it wrote would end with the process.
void require_files(sqlite3* connection, const std::filesystem::path& file) {
  int has_moved = 0;
  SQLITE(file_control)(connection, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved == 0 && std::filesystem::exists(file.string() + "-wal")) return;
  throw StoreError{
      fmt::format("{}{} has been deleted or moved; put it back, or stop the server with SIGTERM and start it again",
                  file.string(), has_moved == 0 ? "-wal" : "")};
}

}  // namespace

void throw_damaged_file(const std::filesystem::path& file, std::string_view fault) {
  throw DamageError{fmt::format(
      "{} is damaged: {}; stop the server, keep a copy of the folder, and restore what 'allot backup' last wrote. "
      "Without a backup, move allot.db away and begin an empty database: allot doctor --repair --state '{}'",
      file.string(), fault, file.parent_path().string())};
}

std::int64_t Row::integer(int column) const { return SQLITE(column_int64)(statement_, column); }

std::optional<std::int64_t> Row::integer_or_null(int column) const {
  if (SQLITE(column_type)(statement_, column) == SQLITE_NULL) return std::nullopt;
  return integer(column);
}

std::optional<Time> Row::time_or_null(int column) const {
  if (!integer_or_null(column)) return std::nullopt;
  return time(column);
}

std::string Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(SQLITE(column_blob)(statement_, column));
  return bytes == nullptr ? std::string{} : std::string(bytes, SQLITE(column_bytes)(statement_, column));
}

void Database::Close::operator()(sqlite3* connection) const { SQLITE(close)(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { SQLITE(finalize)(statement); }

Database::Database(const std::filesystem::path& file, Purpose purpose) : file_{file} {
  sqlite3* connection = nullptr;
  // A connection belongs to one thread, and nobody reads the statistics for which every allocation takes a lock.
  [[maybe_unused]] static const int configured = SQLITE(config)(SQLITE_CONFIG_MEMSTATUS, 0);
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  const int result = SQLITE(open_v2)(uri_for(file, purpose).c_str(), &connection, flags, nullptr);
  connection_.reset(connection);
  check(result);
  check(SQLITE(busy_timeout)(connection, patience_ms));
  if (purpose == Purpose::look) return;
  // With secure_delete, what is erased does not linger in free pages.
  execute_script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
      "PRAGMA cache_size = -16384");
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  const char* cause = SQLITE(errmsg)(connection_.get());
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) throw_damaged_file(file_, cause);
  throw StoreError{fmt::format("{}: {}", file_.string(), cause)};
}

sqlite3_stmt* Database::prepare(const std::string& sql) const {
  auto& prepared = statements_[sql];
  if (!prepared) {
    sqlite3_stmt* statement = nullptr;
    check(SQLITE(prepare_v2)(connection_.get(), sql.c_str(), -1, &statement, nullptr));
    prepared.reset(statement);
  }
  return prepared.get();
}

void Database::execute_script(const std::string& sql) {
  check(SQLITE(exec)(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the database, if not this object.
void Database::execute(const std::string& sql, const std::vector<Value>& parameters) {
  for_each(sql, parameters, [](const Row&) {});
}

std::int64_t Database::insert(const std::string& sql, const std::vector<Value>& parameters) {
  execute(sql, parameters);
  return SQLITE(last_insert_rowid)(connection_.get());
}

void Database::for_each(const std::string& sql, const std::vector<Value>& parameters,
                        const std::function<void(const Row&)>& visit) const {
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement{prepare(sql), SQLITE(reset)};
  int position = 0;
  for (const Value& value : parameters) check(bind_value(statement.get(), ++position, value));
  int result = SQLITE_OK;
  while ((result = SQLITE(step)(statement.get())) == SQLITE_ROW) visit(Row{statement.get()});
  check(result);
}

std::int64_t Database::integer(const std::string& sql, const std::vector<Value>& parameters) const {
  std::int64_t found = 0;
  for_each(sql, parameters, [&](const Row& row) { found = row.integer(0); });
  return found;
}

void Database::read_together(const std::function<void()>& work) {
  execute("SAVEPOINT reading");
  try {
    work();
  } catch (...) {
    SQLITE(exec)(connection_.get(), "RELEASE reading", nullptr, nullptr, nullptr);
    throw;
  }
  execute("RELEASE reading");
}

void Database::transaction(const std::function<void()>& work) {
  const bool outermost = depth_ == 0;
  // After some failures SQLite rolls everything back by itself, and a savepoint would then be committed alone.
  if (!outermost && SQLITE(get_autocommit)(connection_.get()) != 0) {
    throw StoreError{fmt::format("{}: an earlier write has failed", file_.string())};
  }
  execute(outermost ? "BEGIN IMMEDIATE" : "SAVEPOINT inner");
  ++depth_;
  try {
    if (outermost) require_files(connection_.get(), file_);
    work();
    execute(outermost ? "COMMIT" : "RELEASE inner");
  } catch (...) {
    --depth_;
    SQLITE(exec)(connection_.get(), outermost ? "ROLLBACK" : "ROLLBACK TO inner; RELEASE inner", nullptr, nullptr,
                 nullptr);
    throw;
  }
  --depth_;
}

bool Database::empty_log() {
  SQLITE(busy_timeout)(connection_.get(), 0);
  const int result = SQLITE(wal_checkpoint_v2)(connection_.get(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  SQLITE(busy_timeout)(connection_.get(), patience_ms);
  if (result != SQLITE_BUSY) check(result);
  return result == SQLITE_OK;
}

}  // namespace allot::store
