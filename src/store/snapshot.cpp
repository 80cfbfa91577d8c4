#include "store/snapshot.hpp"

#include <memory>

#include <fmt/core.h>

#include "store/damage.hpp"
#include "store/environments.hpp"
#include "store/sqlite.hpp"

namespace allot::store {
namespace {

constexpr int busy_timeout_ms = 5000;

/// Not with a `Database` that only looks, which would take no lock against a server that starts meanwhile.
void vacuum_into(const std::filesystem::path& original, const std::filesystem::path& copy) {
  sqlite3* opened = nullptr;
  const int result = SQLITE(open_v2)(original.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection{opened, SQLITE(close)};
  const std::unique_ptr<char, void (*)(void*)> sql{SQLITE(mprintf)("VACUUM INTO %Q", copy.c_str()), SQLITE(free)};
  if (result != SQLITE_OK || SQLITE(busy_timeout)(opened, busy_timeout_ms) != SQLITE_OK ||
      SQLITE(exec)(opened, sql.get(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw StoreError{fmt::format("{}: {}", original.string(), SQLITE(errmsg)(opened))};
  }
}

}  // namespace

void take_snapshot(const std::filesystem::path& original, const std::filesystem::path& copy) {
  // Absolute, since SQLite takes a name that begins with "file:" for a URI.
  vacuum_into(absolute(original), absolute(copy));
  Database snapshot{copy};
  snapshot.execute_script("PRAGMA journal_mode = OFF");  // It stays one file, which can be read on any medium.
  check_integrity(snapshot);
  erase_unneeded_environments(snapshot);
}

}  // namespace allot::store
