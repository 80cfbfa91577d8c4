#include "server/maintenance/high_water_mark.hpp"

#include <sstream>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "os/files.hpp"
#include "server/auth/secrets.hpp"

namespace allot::server {
namespace {

constexpr const char* high_water_file = "high-water";

/// Always as long, so that a write needs no room on a full disk, and with a digest, so that half a write shows.
std::string sealed(const store::LastIds& ids) {
  std::string words;
  for (const auto& [table, id] : ids) words += fmt::format("{} {} ", table, id);
  return fmt::format("{}\n{:<128}\n", digest_of(words), words);
}

/// A server makes each of these only when its database is on the disk. An older allot made no `high-water`.
bool has_been_served(const std::filesystem::path& state) {
  return exists(state / high_water_file) || exists(state / "url") ||
         (exists(state / "logs") && !is_empty(state / "logs"));
}

std::optional<std::string> loss_in_words(const std::filesystem::path& state) {
  // Before the database is read, since a running server raises both.
  const store::LastIds expected = HighWater::read(state);
  const std::filesystem::path file = state / "allot.db";
  if (!exists(file)) return "is missing, though a server has used its folder";
  // Not left to SQLite, which deletes the write-ahead log of an empty file.
  if (is_empty(file)) return "is empty, though a server has used its folder";

  const store::Database database{file, store::Database::Purpose::look};
  const std::string lost = "has lost its latest changes";
  const std::string cause = "because allot.db-wal was deleted or damaged, or an older copy was put in its place";
  if (database.integer("PRAGMA user_version") == 0) return fmt::format("has lost all that it held, {}", cause);
  store::LastIds found = store::last_ids(database);
  if (const auto jobs = expected.find("jobs"); jobs != expected.end() && found["jobs"] < jobs->second) {
    const std::int64_t first = found["jobs"] + 1;
    return first == jobs->second ? fmt::format("{}, and job {} with them, {}", lost, first, cause)
                                 : fmt::format("{}, and jobs {}-{} with them, {}", lost, first, jobs->second, cause);
  }
  for (const auto& [table, id] : expected) {
    if (found[table] < id) return fmt::format("{}, {}", lost, cause);
  }
  return std::nullopt;
}

}  // namespace

store::LastIds HighWater::read(const std::filesystem::path& state) {
  const std::string text = os::read_file(state / high_water_file).value_or("");
  std::istringstream words{text};
  std::string table;
  std::getline(words, table);
  store::LastIds ids;
  for (std::int64_t id = 0; words >> table >> id;) ids[table] = id;
  return text == sealed(ids) ? ids : store::LastIds{};
}

void HighWater::tend() {
  const store::LastIds ids = store::last_ids(database_);
  if (std::exchange(written_, ids) == ids) return;
  const std::filesystem::path path = database_.file().parent_path() / high_water_file;
  if (!file_.is_open()) {
    // The last server may have been killed between writing a commit and syncing it.
    const std::string log = database_.file().string() + "-wal";
    if (::fdatasync(os::Descriptor::open(log, O_RDONLY).get()) != 0) os::throw_errno("write " + log);
    file_ = os::Descriptor::open(path, O_WRONLY | O_CREAT);
  }
  const std::string text = sealed(ids);
  if (::pwrite(file_.get(), text.data(), text.size(), 0) < 0) os::throw_errno("write " + path.string());
}

std::optional<std::string> find_loss(const std::filesystem::path& state) {
  const std::optional<std::string> loss = has_been_served(state) ? loss_in_words(state) : std::nullopt;
  if (!loss) return std::nullopt;
  return fmt::format(
      "{} {}; put the file back, or restore a backup into a new folder, or keep a copy of this one and go on with "
      "what is left: allot doctor --repair --state '{}'",
      (state / "allot.db").string(), *loss, state.string());
}

std::optional<std::string> find_loss_from_outside(const std::filesystem::path& state) {
  std::optional<std::string> loss = find_loss(state);
  const std::filesystem::path log = state / "allot.db-wal";
  // A server that is starting or stopping has no log either, but then it has no index of one, and nothing is missing.
  const bool log_is_gone = (loss || exists(state / "allot.db-shm")) && !exists(log);
  if (!log_is_gone || !exists(state / "allot.db") || !os::is_locked(state / "lock")) return loss;
  return fmt::format(
      "{} has been deleted or moved, so the running server refuses all changes, though it still has all its data; "
      "stop it with SIGTERM or Ctrl-C, so that it saves them, and start it again. Jobs go on. SIGKILL would lose data",
      log.string());
}

}  // namespace allot::server
