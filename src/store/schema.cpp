#include "store/schema.hpp"

#include <array>

#include <fmt/core.h>

namespace allot::store {
namespace {

// The files in migrations/, in the order of their names. A released one never changes: add another.
constexpr auto released = std::to_array<std::string_view>({
#include "migrations.inc"
});

}  // namespace

std::span<const std::string_view> migrations() { return released; }

std::int64_t latest_version(std::span<const std::string_view> scripts) {
  return first_version + std::ssize(scripts) - 1;
}

std::int64_t known_version(const Database& database, std::span<const std::string_view> scripts) {
  const std::int64_t version = database.integer("PRAGMA user_version");
  const std::int64_t latest = latest_version(scripts);
  if (version == 0 || (version >= first_version && version <= latest)) return version;
  throw StoreError{fmt::format(
      "the database is at version {}, and this allot knows versions {} to {}; {}", version, first_version, latest,
      version > latest ? "run the newer allot that wrote it" : "no release wrote it, so use a new state folder")};
}

void migrate(Database& database, std::span<const std::string_view> scripts) {
  const std::int64_t version = known_version(database, scripts);
  const std::int64_t latest = latest_version(scripts);
  if (version == latest) return;
  database.transaction([&] {
    for (const std::string_view script : version == 0 ? scripts : scripts.last(latest - version)) {
      database.execute_script(std::string{script});
    }
    database.execute_script(fmt::format("PRAGMA user_version = {}", latest));
  });
}

}  // namespace allot::store
