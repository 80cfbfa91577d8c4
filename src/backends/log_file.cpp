#include "backends/log_file.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <limits>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot {
namespace {

constexpr std::string_view gap_opening = "\nallot: ";
constexpr Bytes gap_line_bytes = 64;

std::string gap_words(Bytes count) { return fmt::format("{}{} bytes of output are left out here", gap_opening, count); }

/// Always as long, so that what follows it can be found.
std::string gap_line(Bytes count) { return fmt::format("{:<{}}\n", gap_words(count), gap_line_bytes - 1); }

/// Where a log's offsets lie in its file.
struct Layout {
  Bytes gap_from = 0;
  Bytes gap_until = 0;
  Bytes shift = 0;  ///< From a place in the file after the gap to its offset.
  Bytes end = 0;
};

Layout layout_of(const os::Descriptor& log) {
  const Bytes size = ::lseek(log.get(), 0, SEEK_END);
  for (const Bytes place : {Bytes{0}, log_start_bytes}) {
    if (size < place + gap_line_bytes) break;
    const std::string line = log.read_at(place, gap_line_bytes);
    if (!line.starts_with(gap_opening)) continue;
    Bytes count = 0;
    std::from_chars(&line[gap_opening.size()], &line[line.size()], count);
    if (count <= 0 || count > std::numeric_limits<Bytes>::max() / 2 || line != gap_line(count)) continue;
    return {place, place + count, count - gap_line_bytes, size + count - gap_line_bytes};
  }
  return {.end = size};
}

/// A cut replaces the file, so whoever has waited for the lock may have the old one.
os::Descriptor open_locked(const std::filesystem::path& file) {
  while (true) {
    auto log = os::Descriptor::open(file, O_RDWR | O_CREAT | O_APPEND);
    struct stat about{};
    if (TEMP_FAILURE_RETRY(::flock(log.get(), LOCK_EX)) != 0 || ::fstat(log.get(), &about) != 0) {
      os::throw_errno("lock " + file.string());
    }
    if (struct stat named{}; ::stat(file.c_str(), &named) == 0 && named.st_ino == about.st_ino) return log;
  }
}

}  // namespace

std::filesystem::path log_file_of(const std::filesystem::path& state, JobId job) {
  return state / "logs" / fmt::format("{}.log", number(job));
}

LogPiece read_log_file(const std::filesystem::path& file, std::int64_t offset, std::size_t at_most) {
  const auto log = os::Descriptor::try_open(file, O_RDONLY);
  if (!log.is_open() && errno == ENOENT) return {};
  if (!log.is_open()) os::throw_errno("read " + file.string());
  const Layout layout = layout_of(log);
  const Bytes from = std::clamp<Bytes>(offset < 0 ? layout.end + offset : offset, 0, layout.end);
  const bool is_in_start = from < layout.gap_from;
  if (!is_in_start && from < layout.gap_until) return {gap_words(layout.gap_until - from) + '\n', layout.gap_until};
  const Bytes left = (is_in_start ? layout.gap_from : layout.end) - from;
  const auto count = static_cast<Bytes>(std::min<std::size_t>(at_most, left));
  LogPiece piece{.bytes = log.read_at(is_in_start ? from : from - layout.shift, count)};
  piece.next_offset = from + std::ssize(piece.bytes);
  return piece;
}

Bytes end_of_log_file(const std::filesystem::path& file) {
  try {
    return read_log_file(file, -1, 1).next_offset;
  } catch (const std::system_error&) {
    return 0;
  }
}

Bytes append_to_log_file(const std::filesystem::path& file, std::string_view text) {
  const os::Descriptor log = open_locked(file);
  if (!log.write_all(text)) os::throw_errno("write " + file.string());
  return ::lseek(log.get(), 0, SEEK_END);
}

void cut_log_file(const std::filesystem::path& file, bool keep_start, Bytes end) {
  const os::Descriptor log = open_locked(file);
  const Layout layout = layout_of(log);
  const Bytes start = keep_start ? log_start_bytes : 0;
  const Bytes rest_from = std::max(layout.end - end, layout.gap_until);
  if (rest_from <= std::max(start, layout.gap_until)) return;
  std::string kept = log.read_at(0, start) + gap_line(rest_from - start);
  kept += log.read_at(rest_from - layout.shift, layout.end - rest_from);
  if (std::ssize(kept) != start + gap_line_bytes + layout.end - rest_from) os::throw_errno("read " + file.string());
  os::replace_file(file, kept, os::Survives::crash);
}

}  // namespace allot
