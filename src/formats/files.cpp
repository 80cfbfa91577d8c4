#include "formats/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/gzip.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "model/source_location.hpp"
#include "os/files.hpp"

namespace allot {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), std::fclose}; }

/// A wrong path is the user's to fix; a full or failing disk is not.
[[noreturn]] void fail_to(std::string_view act, const std::string& path,
                          std::error_code cause = {errno, std::generic_category()}) {
  const std::string what = fmt::format("cannot {} {}", act, file_name(path));
  constexpr std::array faults{ENOSPC, EDQUOT, EIO, EFBIG, EPIPE, EMFILE, ENFILE, ENOMEM};
  if (std::ranges::find(faults, cause.value()) != faults.end()) throw std::system_error{cause, what};
  throw BadInput{fmt::format("{}: {}", what, cause.message())};
}

void put(std::FILE* stream, std::string_view content, const std::string& path) {
  const bool whole = content.empty() || std::fwrite(content.data(), content.size(), 1, stream) == 1;
  if (!whole || std::fflush(stream) != 0) fail_to("write", path);
}

/// Standard output or error, if the path leads to it: replacing that file would lose what else goes there.
std::FILE* standard_stream(const struct stat& target) {
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat open{};
    if (fstat(fileno(stream), &open) == 0 && open.st_dev == target.st_dev && open.st_ino == target.st_ino)
      return stream;
  }
  return nullptr;
}

std::string read_bytes(const std::string& path, std::size_t max_bytes) {
  const File file = path == "-" ? File{stdin, [](std::FILE*) { return 0; }} : open_file(path, "re");
  if (!file) fail_to("read", path);
  if (std::feof(file.get()) != 0) throw BadInput{"standard input has been read already; give - for one file only"};
  const auto check_size = [&](std::size_t size) {
    if (size <= max_bytes) return;
    refuse_at({file_name(path)},
              fmt::format("larger than the limit of {}", format_memory(static_cast<Bytes>(max_bytes))));
  };
  std::string bytes;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    bytes.reserve(status.st_size);
  }
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_to("read", path);
    check_size(bytes.size() + size);
    bytes.append(block.data(), size);
  }
  return bytes;
}

}  // namespace

std::string file_name(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

std::string read_text(const std::string& path, const TextEncoding& encoding, std::size_t max_bytes) {
  const std::string name = file_name(path);
  try {
    std::string bytes = read_bytes(path, max_bytes);
    if (is_gzip(bytes)) bytes = gunzip(bytes, name, max_bytes);
    return decode_text(std::move(bytes), name, encoding);
  } catch (const std::bad_alloc&) {
    refuse_at({name}, "too large for the memory that allot may use here");
  }
}

void write_file(const std::string& path, std::string_view content) {
  struct stat old{};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  if (std::FILE* stream = path == "-" ? stdout : standard_stream(old)) {
    put(stream, content, path);
  } else if (exists && !S_ISREG(old.st_mode)) {
    const File file = open_file(path, "we");
    if (!file) fail_to("write", path);
    put(file.get(), content, path);
  } else {
    if (exists && access(path.c_str(), W_OK) != 0) fail_to("write", path);
    const fs::path target = exists ? fs::canonical(path) : fs::path{path};  // A link stays a link.
    const os::Permissions permissions =
        exists ? os::Permissions{static_cast<fs::perms>(old.st_mode & ACCESSPERMS)} : std::nullopt;
    try {
      os::replace_file(target, content, os::Survives::power_loss, permissions);
    } catch (const std::system_error& error) {
      fail_to("write", path, error.code());
    }
  }
}

void write_new_file(const std::string& path, std::string_view content) {
  if (path == "-") {
    put(stdout, content, path);
    return;
  }
  try {
    os::create_file(path, content, os::Survives::power_loss, std::nullopt);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) fail_to("write", path, error.code());
    throw BadInput{fmt::format("{} exists; move it away or name another file", file_name(path))};
  }
}

}  // namespace allot
