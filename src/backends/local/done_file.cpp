#include "backends/local/done_file.hpp"

#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.hpp"

namespace allot::local {
namespace {

using os::Descriptor;

constexpr const char* inner_name = "job";
constexpr int as_folder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

std::filesystem::path outer_of(const std::filesystem::path& file) { return file.parent_path().parent_path(); }

/// Closed unless it is ours: once it has been cleared away, anyone may have taken its name.
Descriptor open_outer(const std::filesystem::path& file) {
  Descriptor outer = Descriptor::try_open(outer_of(file), as_folder);
  struct stat about{};
  if (::fstat(outer.get(), &about) != 0 || about.st_uid != ::geteuid()) outer.close();
  return outer;
}

Descriptor open_inner(const Descriptor& outer) {
  return outer.is_open() ? Descriptor{::openat(outer.get(), inner_name, as_folder)} : Descriptor{};
}

}  // namespace

DoneFile DoneFile::somewhere_new() {
  // Unlike /tmp, /var/tmp outlasts a reboot and a month of disuse.
  const char* place = ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
  std::random_device random;
  return DoneFile{fmt::format("{}/allot-run-{:08x}{:08x}/{}/{}", place, random(), random(), inner_name, done_name)};
}

void DoneFile::make_folders(uid_t user, gid_t group) const {
  const std::filesystem::path outer = outer_of(path_);
  const std::filesystem::path inner = path_.parent_path();
  if (::mkdir(outer.c_str(), S_IRWXU) != 0 || ::mkdir(inner.c_str(), S_IRWXU) != 0 ||
      ::chmod(inner.c_str(), S_IRWXU) != 0 || ::chown(inner.c_str(), user, group) != 0 ||
      ::chmod(outer.c_str(), S_IRWXU | S_IXGRP | S_IXOTH) != 0) {
    os::throw_errno("make the folder " + inner.string());
  }
}

std::optional<struct stat> DoneFile::examine(const char* name) const {
  const Descriptor inner = open_inner(open_outer(path_));
  struct stat about{};
  if (!inner.is_open() || ::fstatat(inner.get(), name, &about, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return about;
}

void DoneFile::remove() const {
  const Descriptor outer = open_outer(path_);
  if (!outer.is_open()) return;
  if (const Descriptor inner = open_inner(outer); inner.is_open()) {
    for (const char* name : {done_name, saved_name}) ::unlinkat(inner.get(), name, 0);
  }
  ::unlinkat(outer.get(), inner_name, AT_REMOVEDIR);
  ::rmdir(outer_of(path_).c_str());
}

}  // namespace allot::local
