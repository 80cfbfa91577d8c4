#include "server/maintenance/restore.hpp"

#include <algorithm>
#include <system_error>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "server/jobs/job_names.hpp"
#include "server/maintenance/backup.hpp"
#include "server/maintenance/manifest.hpp"
#include "store/store.hpp"

namespace allot::server {
namespace {

namespace fs = std::filesystem;

/// The root of a file system has it even when it is empty.
constexpr const char* lost_and_found = "lost+found";

[[noreturn]] void refuse(const fs::path& backup, const std::string& file, const char* problem) {
  throw BadInput{
      fmt::format("the backup {} is damaged: {} {}; restore another", backup.string(), in_quotes(file), problem)};
}

void require_all_files(const fs::path& backup, const Manifest& manifest) {
  for (const std::string& name : {backup_files::database, backup_files::time}) {
    if (!manifest.contains(name)) refuse(backup, name, "is not in its list of files");
  }
  for (const auto& [name, digest] : manifest) {
    const bool belongs = name == backup_files::database || name == backup_files::time || backup_files::is_log(name) ||
                         name == backup_files::admin_token || std::ranges::count(backup_files::small, name) > 0;
    if (!belongs) refuse(backup, name, "is in its list of files, and is no part of a backup");
    if (!is_regular_file(backup / name)) refuse(backup, name, "is missing");
  }
}

std::vector<fs::path> content_of(const fs::path& folder) {
  std::vector<fs::path> found{fs::directory_iterator{folder}, {}};
  std::erase(found, folder / lost_and_found);
  return found;
}

/// Returns its lock, which keeps a server out meanwhile.
os::Descriptor take_empty_folder(const fs::path& state) {
  try {
    os::make_private_folder((absolute(state) / "").parent_path());
    if (os::is_locked(state / "lock")) {
      throw BadInput{fmt::format("a server is using {}; restore into a new folder", state.string())};
    }
    if (!content_of(state).empty()) {
      throw BadInput{fmt::format("{} is not empty; move it aside, or restore into a new folder", state.string())};
    }
    auto lock = os::Descriptor::open(state / "lock", O_RDWR | O_CREAT | O_EXCL);
    if (!lock.try_lock()) throw BadInput{fmt::format("a server has just started on {}", state.string())};
    return lock;
  } catch (const std::system_error& error) {
    throw BadInput{fmt::format("--state: {}; name a folder that you may write to", error.what())};
  }
}

Recovery settle_restored(const fs::path& state, Time taken) {
  Store store{state / backup_files::database};
  const std::string backup =
      fmt::format("the backup of {} UTC", Zone{}.format(std::chrono::floor<std::chrono::seconds>(taken)));
  Recovery recovery;
  store.transaction([&] {
    recovery = settle_recovery(store, taken, "the server was restored from " + backup);
    std::string text = "restored " + backup;
    if (!recovery.held.empty()) text += fmt::format(", and put {} on hold", in_ranges(recovery.held));
    audit_command(store, "state.restore", text);
  });
  return recovery;
}

}  // namespace

Recovery restore(const fs::path& backup, const fs::path& state) {
  const Manifest manifest = read_manifest(backup);
  require_all_files(backup, manifest);
  const os::Descriptor lock = take_empty_folder(state);
  absl::Cleanup undo = [&] {
    std::error_code ignored;
    for (const fs::path& path : content_of(state)) remove_all(path, ignored);
  };

  os::make_private_folder(state / "logs");
  for (const auto& [name, digest] : manifest) {
    if (copy_with_digest(backup / name, state / name) != digest) refuse(backup, name, "has changed since it was made");
  }
  const Time taken{Duration{std::stoll(os::read_file(state / backup_files::time).value())}};
  remove(state / backup_files::time);
  remove(state / backup_files::admin_token);
  Recovery restored = settle_restored(state, taken);

  // Last, so that a restore that is cut short leaves nothing that a server would take for the state.
  sync_files(state);
  rename(state / backup_files::database, state / "allot.db");
  os::sync_folder(state);
  std::move(undo).Cancel();
  return restored;
}

}  // namespace allot::server
