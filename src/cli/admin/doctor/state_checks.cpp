#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/admin/doctor/checks.hpp"
#include "formats/values.hpp"
#include "os/accounts.hpp"
#include "os/disk.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "store/damage.hpp"
#include "store/schema.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;
using Path = std::filesystem::path;

constexpr mode_t others_write = S_IWGRP | S_IWOTH;
constexpr mode_t others_anything = S_IRWXG | S_IRWXO;

struct FileSystem {
  std::uint32_t magic = 0;
  const char* name = nullptr;
  bool is_in_memory = false;
};

constexpr auto unfit_file_systems = std::to_array<FileSystem>({{0x6969, "NFS"},
                                                               {0xff534d42, "SMB"},
                                                               {0xfe534d42, "SMB"},
                                                               {0x00c36400, "CephFS"},
                                                               {0x0bd00bd0, "Lustre"},
                                                               {0x47504653, "GPFS"},
                                                               {0x19830326, "BeeGFS"},
                                                               {0x5346414f, "AFS"},
                                                               {0x01021997, "9P"},
                                                               {0x01021994, "tmpfs", true},
                                                               {0x858458f6, "ramfs", true}});

std::optional<struct stat> about(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

Finding check_missing(const Path& folder) {
  Path above = folder;
  while (!about(above)) above = above.parent_path();
  if (!is_directory(above) || ::access(above.c_str(), W_OK | X_OK) != 0) {
    return {broken,
            fmt::format("{} cannot be reached or made by this user, because of {}", folder.string(), above.string()),
            "name another folder with --state, or run this as the server's user"};
  }
  return {warning, fmt::format("{} does not exist yet", folder.string()),
          "the server makes it at its first start; if it has run before, check the name"};
}

/// Whoever can change the folder's files, or put another folder in its place, can run anything as the server's user.
void check_guard(const Path& folder, const std::string& user, Findings& findings) {
  for (Path place = folder; place.has_relative_path(); place = place.parent_path()) {
    const struct stat status = about(place).value();
    const std::string owner = os::name_of_user(status.st_uid);
    const bool is_above = place != folder;
    if (owner != user && (!is_above || status.st_uid != 0)) {
      findings.push_back(
          {is_above ? warning : broken,
           fmt::format("{} belongs to {}, and the server runs as {}", place.string(), owner, user),
           is_above ? "keep the state where no other user can replace it, such as /var/lib/allot"
                    : fmt::format("run the server as {}, or: chown -R {} '{}'", owner, user, place.string())});
    }
    if (is_above && ((status.st_mode & S_ISVTX) != 0 || (status.st_mode & S_IWOTH) == 0)) continue;
    if ((status.st_mode & others_write) != 0) {
      findings.push_back({broken,
                          fmt::format("others can write to {}, and so run anything as {}", place.string(), user),
                          fmt::format("chmod go-w '{}'", place.string())});
    }
  }
}

void check_secrets(const Path& folder, Findings& findings) {
  const struct stat top = about(folder).value();
  const uid_t owner = top.st_uid;
  if ((top.st_mode & others_anything) != 0) {
    findings.push_back(
        {warning, fmt::format("others can enter {}", folder.string()), fmt::format("chmod 700 '{}'", folder.string())});
  }
  for (const char* name : {"admin.token", "allot.db", "allot.db-wal", "allot.db-shm", "logs", "runs"}) {
    const std::string path = folder / name;
    const std::optional<struct stat> status = about(path);
    if (status && status->st_uid != owner) {
      findings.push_back({broken,
                          fmt::format("{} belongs to {}, unlike its folder", path, os::name_of_user(status->st_uid)),
                          fmt::format("chown -R {} '{}'", os::name_of_user(owner), path)});
    }
    if (status && (status->st_mode & others_anything) != 0) {
      findings.push_back(
          {broken, fmt::format("{} holds secrets, and is open to others", path), fmt::format("chmod go= '{}'", path)});
    }
  }
}

void check_disk(const Path& folder, Findings& findings) {
  struct statfs disk{};
  if (::statfs(folder.c_str(), &disk) != 0) return;
  const auto* unfit =
      std::ranges::find(unfit_file_systems, static_cast<std::uint32_t>(disk.f_type), &FileSystem::magic);
  if (unfit != unfit_file_systems.end()) {
    findings.push_back(
        {unfit->is_in_memory ? warning : broken,
         fmt::format("it is on {}, {}", unfit->name,
                     unfit->is_in_memory ? "which a reboot empties" : "and SQLite is not safe over a network"),
         "stop the server when no job runs, and move the folder to a local disk"});
  }
  if (::access(folder.c_str(), W_OK) != 0) {
    findings.push_back(
        {broken, "it cannot be written to", "see whether its disk is mounted read-only, and its mode is 700"});
  }
  const os::DiskSpace space = os::disk_space(folder);
  if (space.free >= 4 * space.reserve()) return;
  findings.push_back(
      {space.is_nearly_full() ? broken : warning,
       fmt::format("its disk has only {} free: jobs' output is dropped below {}, and new jobs are refused below {}",
                   format_memory(space.free), format_memory(2 * space.reserve()), format_memory(space.reserve())),
       "free space there; the logs of jobs that have ended may be deleted"});
}

Findings check_database(const Path& folder) {
  if (const std::optional<std::string> loss = server::find_loss_from_outside(folder)) {
    return {finding_from(broken, *loss, "")};
  }
  if (!exists(folder / "allot.db") || is_empty(folder / "allot.db")) return {{ok, "it has no database yet"}};
  const store::Database database{folder / "allot.db", store::Database::Purpose::look};
  store::check_integrity(database);
  const std::int64_t version = store::known_version(database);
  const std::int64_t known = store::latest_version();
  if (version == 0) return {{ok, "it has no database yet"}};
  Findings findings;
  for (const store::DamagedRecord& record : store::damaged_records(database)) {
    findings.push_back({broken, record.in_words(), store::how_to_repair(folder)});
  }
  if (!findings.empty()) return findings;
  return {{ok, fmt::format("the database is sound, at version {}{}", version,
                           version < known ? fmt::format(", which the next start takes to {}", known) : "")}};
}

}  // namespace

Findings check_state(const Path& folder, const std::string& user) {
  const std::optional<struct stat> status = about(folder);
  if (!status || !S_ISDIR(status->st_mode)) return {check_missing(absolute(folder))};
  const Path place = canonical(folder);
  if (::access(place.c_str(), R_OK | X_OK) != 0) {
    return {{warning, fmt::format("{} is closed to this user, so it was not checked", place.string()),
             fmt::format("run this as {}", os::name_of_user(status->st_uid))}};
  }
  Findings findings;
  check_guard(place, user, findings);
  check_secrets(place, findings);
  check_disk(place, findings);
  if (findings.empty()) {
    findings.push_back({ok, fmt::format("{} is private to {}, on a local disk with {} free", place.string(), user,
                                        format_memory(os::disk_space(place).free))});
  }
  try {
    std::ranges::move(check_database(place), std::back_inserter(findings));
  } catch (const store::DamageError& damage) {
    findings.push_back(finding_from(broken, damage.what(), ""));
  }
  return findings;
}

}  // namespace allot::cli::doctor
