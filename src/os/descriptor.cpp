#include "os/descriptor.hpp"

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace allot::os {

void throw_errno(std::string_view action) {
  const int error = errno;
  throw std::system_error{error, std::generic_category(), "cannot " + std::string{action}};
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor Descriptor::open(const std::filesystem::path& path, int flags) {
  Descriptor file = try_open(path, flags);
  if (!file.is_open()) throw_errno("open " + path.string());
  return file;
}

Descriptor Descriptor::try_open(const std::filesystem::path& path, int flags) {
  return Descriptor{::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

void Descriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

std::string Descriptor::read_some(std::size_t at_most) const {
  // Most reads fill little of it, and to clear the rest would touch every page.
  const auto buffer = std::make_unique_for_overwrite<char[]>(at_most);  // NOLINT(*-avoid-c-arrays)
  const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, buffer.get(), at_most));
  return {buffer.get(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

std::string Descriptor::read_at(std::int64_t offset, std::size_t at_most) const {
  return at_most == 0 || ::lseek(number_, offset, SEEK_SET) < 0 ? "" : read_some(at_most);
}

std::string Descriptor::read_to_end() const {
  std::string content;
  for (std::string more; !(more = read_some(8192)).empty();) content += more;
  return content;
}

std::size_t Descriptor::write_some(std::string_view bytes) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
  return count > 0 ? count : 0;
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = write_some(bytes);
    if (count == 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool Descriptor::try_lock() const {
  struct flock whole_file{.l_type = F_WRLCK};
  if (::fcntl(number_, F_OFD_SETLK, &whole_file) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throw_errno("lock a file");
  return false;
}

Pipe open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make a pipe");
  return {.reader = Descriptor{ends[0]}, .writer = Descriptor{ends[1]}};
}

bool is_locked(const std::filesystem::path& path) {
  const Descriptor file = Descriptor::try_open(path, O_RDONLY);
  if (!file.is_open() && errno == ENOENT) return false;
  struct flock whole_file{.l_type = F_WRLCK};
  if (!file.is_open() || ::fcntl(file.get(), F_OFD_GETLK, &whole_file) != 0) throw_errno("examine " + path.string());
  return whole_file.l_type != F_UNLCK;
}

}  // namespace allot::os
