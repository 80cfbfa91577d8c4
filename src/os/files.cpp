#include "os/files.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.hpp"

namespace allot::os {

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file = Descriptor::try_open(path, O_RDONLY);
  if (!file.is_open()) {
    if (errno == ENOENT || errno == ESRCH || errno == EACCES || errno == EPERM) return std::nullopt;
    throw_errno("read " + path.string());
  }
  std::string content;
  for (std::string more; !(more = file.read_some(8192)).empty();) content += more;
  return content;
}

void replace_file(const std::filesystem::path& path, std::string_view content, Survives survives) {
  const std::filesystem::path draft = path.string() + ".new";
  const Descriptor file = Descriptor::open(draft, O_WRONLY | O_CREAT | O_TRUNC);
  const bool sync = survives == Survives::power_loss;
  if (!file.write_all(content) || (sync && ::fsync(file.get()) != 0)) throw_errno("write " + path.string());
  std::filesystem::rename(draft, path);
  if (sync) sync_folder(path.parent_path());
}

void sync_folder(const std::filesystem::path& path) {
  if (::fsync(Descriptor::open(path, O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("write " + path.string());
}

void make_private_folder(const std::filesystem::path& path) {
  std::error_code reported_by_mkdir;
  std::filesystem::create_directories(path.parent_path(), reported_by_mkdir);
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && (errno != EEXIST || !std::filesystem::is_directory(path))) {
    throw_errno("make the folder " + path.string());
  }
}

}  // namespace allot::os
