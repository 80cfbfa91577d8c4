#include "os/files.hpp"

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <random>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.hpp"

namespace allot::os {
namespace {

/// A file beside its target, whose name is gone at the end of the scope.
class Draft {
 public:
  explicit Draft(std::filesystem::path target)
      : target_{std::move(target)},
        folder_{absolute(target_).parent_path()},
        path_{folder_ / fmt::format(".allot-{}-{:x}", ::getpid(), std::random_device{}())} {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  /// `give_name` is `rename` or `link`.
  void publish(std::string_view content, Survives survives, Permissions permissions,
               int (*give_name)(const char*, const char*)) const {
    const mode_t mode = permissions ? static_cast<mode_t>(*permissions) : DEFFILEMODE;
    const bool sync = survives == Survives::power_loss;
    const Descriptor file{::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
    if (!file.is_open() || (permissions && ::fchmod(file.get(), mode) != 0) || !file.write_all(content) ||
        (sync && ::fsync(file.get()) != 0) || give_name(path_.c_str(), target_.c_str()) != 0) {
      throw_errno("write " + target_.string());
    }
    if (sync) sync_folder(folder_);
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path folder_;
  std::filesystem::path path_;
};

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file = Descriptor::try_open(path, O_RDONLY);
  if (file.is_open()) return file.read_to_end();
  if (errno == ENOENT || errno == ESRCH || errno == EACCES || errno == EPERM) return std::nullopt;
  throw_errno("read " + path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view content, Survives survives,
                  Permissions permissions) {
  Draft{path}.publish(content, survives, permissions, std::rename);
}

void create_file(const std::filesystem::path& path, std::string_view content, Survives survives,
                 Permissions permissions) {
  Draft{path}.publish(content, survives, permissions, ::link);
}

std::vector<std::int64_t> numbers_in(const std::filesystem::path& folder) {
  std::vector<std::int64_t> numbers;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    std::int64_t value = 0;
    if (std::from_chars(name.data(), &name[name.size()], value).ec == std::errc{}) numbers.push_back(value);
  }
  return numbers;
}

void sync_folder(const std::filesystem::path& path) {
  const Descriptor folder = Descriptor::try_open(path, O_RDONLY | O_DIRECTORY);
  if (folder.is_open() && ::fsync(folder.get()) == 0) return;
  if (errno != EACCES && errno != EINVAL) throw_errno("write " + path.string());
}

void make_private_folder(const std::filesystem::path& path) {
  std::error_code reported_by_mkdir;
  std::filesystem::create_directories(path.parent_path(), reported_by_mkdir);
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && (errno != EEXIST || !std::filesystem::is_directory(path))) {
    throw_errno("make the folder " + path.string());
  }
}

}  // namespace allot::os
