#include "server/maintenance/backup.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <unistd.h>

#include "model/errors.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "server/maintenance/manifest.hpp"
#include "store/snapshot.hpp"

namespace allot::server {
namespace {

namespace fs = std::filesystem;

/// Beside the target, and for its owner alone.
fs::path make_draft(const fs::path& target) {
  std::string name = target.string() + ".partial-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw BadInput{fmt::format("cannot make {}: {}; name a place in a folder that you may write to", target.string(),
                               std::generic_category().message(errno))};
  }
  return name;
}

void copy_logs(const fs::path& state, const fs::path& draft, Manifest& manifest) {
  if (!exists(state / "logs")) return;
  os::make_private_folder(draft / "logs");
  for (const fs::directory_entry& entry : fs::directory_iterator{state / "logs"}) {
    const std::string name = "logs" / entry.path().filename();
    if (!backup_files::is_log(name)) continue;
    try {
      const std::string digest = copy_with_digest(state / name, draft / name);
      manifest[name] = digest;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;
      remove(draft / name);  // The server has pruned it meanwhile.
    }
  }
}

}  // namespace

bool backup_files::is_log(std::string_view path) {
  constexpr std::string_view before = "logs/";
  constexpr std::string_view after = ".log";
  return path.starts_with(before) && path.ends_with(after) &&
         std::ranges::all_of(path.substr(before.size(), path.size() - before.size() - after.size()),
                             absl::ascii_isdigit);
}

Backup back_up(const fs::path& state, const fs::path& target, Logs logs) {
  if (::access((state / "allot.db").c_str(), R_OK) != 0) {
    throw BadInput{fmt::format("cannot read {}: {}; name a server's state folder, as the server's user",
                               (state / "allot.db").string(), std::generic_category().message(errno))};
  }
  // It would take the place of a good one in a rotation.
  if (const std::optional<std::string> loss = find_loss_from_outside(state)) throw std::runtime_error{*loss};
  const fs::path place = (absolute(target) / "").parent_path();
  if (exists(symlink_status(place))) {
    throw BadInput{fmt::format("{} exists, and a backup replaces nothing; give it a new name", target.string())};
  }
  const fs::path draft = make_draft(place);
  const absl::Cleanup discard = [&] {
    std::error_code ignored;
    remove_all(draft, ignored);
  };

  Backup backup{.taken = os::now()};
  os::create_file(draft / backup_files::time, fmt::format("{}\n", backup.taken.time_since_epoch().count()),
                  os::Survives::crash);
  os::create_file(draft / backup_files::database, "", os::Survives::crash);
  store::take_snapshot(state / "allot.db", draft / backup_files::database);
  Manifest manifest;
  for (const std::string& name : {backup_files::time, backup_files::database}) {
    manifest[name] = digest_of_file(draft / name);
  }
  for (const char* name : backup_files::small) {
    if (exists(state / name)) manifest[name] = copy_with_digest(state / name, draft / name);
  }
  if (logs == Logs::included) copy_logs(state, draft, manifest);
  write_manifest(draft, manifest);
  for (const auto& [name, digest] : manifest) {
    backup.bytes += file_size(draft / name);
    if (backup_files::is_log(name)) ++backup.logs;
  }

  sync_files(draft);
  rename(draft, place);
  os::sync_folder(place.parent_path());
  return backup;
}

}  // namespace allot::server
