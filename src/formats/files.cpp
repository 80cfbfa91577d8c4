#include "formats/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/files.hpp"

namespace allot {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), std::fclose}; }

/// A wrong path is the user's to mend; a full or failing disk is not.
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

}  // namespace

std::string file_name(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

std::string read_text(const std::string& path, std::size_t max_bytes) {
  const File file = path == "-" ? File{stdin, [](std::FILE*) { return 0; }} : open_file(path, "re");
  if (!file) fail_to("read", path);
  std::string bytes;
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_to("read", path);
    if (bytes.size() + size > max_bytes) {
      throw BadInput{fmt::format("{}: larger than the limit of {}", file_name(path),
                                 format_memory(static_cast<Bytes>(max_bytes)))};
    }
    bytes.append(block.data(), size);
  }
  return decode_text(std::move(bytes), file_name(path));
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
