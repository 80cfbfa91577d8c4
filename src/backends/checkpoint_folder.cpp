#include "backends/checkpoint_folder.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "os/descriptor.hpp"

namespace allot {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t most_files = 100'000;
constexpr std::int64_t tail_bytes = 64;
/// Most jobs make their folder as they start.
constexpr Duration time_to_make_it = 1s;
/// No save is taken to last longer.
constexpr Duration longest_save = 15min;

std::string bytes_before(const fs::path& path, std::int64_t end) {
  const auto file = os::Descriptor::try_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  const std::int64_t count = std::min(end, tail_bytes);
  return file.read_at(end - count, count);
}

bool ends_in_a_line_of_text(const std::string& tail) {
  const auto is_binary = [](char byte) { return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte); };
  return tail.ends_with('\n') && std::ranges::none_of(tail, is_binary);
}

/// Processes come and go meanwhile, and most are not ours to look into.
void for_each_in(const fs::path& folder, const auto& visit) {
  std::error_code gone;
  for (fs::directory_iterator entry{folder, gone}; !gone && entry != fs::directory_iterator{}; entry.increment(gone)) {
    visit(entry->path());
  }
}

/// Relative to the folder.
std::set<fs::path> open_for_writing_in(const fs::path& folder) {
  std::set<fs::path> files;
  const std::string prefix = fs::canonical(folder) / "";
  for_each_in("/proc", [&](const fs::path& process) {
    if (!absl::ascii_isdigit(process.filename().native().front())) return;
    for_each_in(process / "fd", [&](const fs::path& link) {
      std::error_code closed;
      const std::string target = fs::read_symlink(link, closed);
      // The link's own permissions are the mode in which the file was opened.
      struct stat about{};
      if (target.starts_with(prefix) && ::lstat(link.c_str(), &about) == 0 && (about.st_mode & S_IWUSR) != 0) {
        files.insert(target.substr(prefix.size()));
      }
    });
  });
  return files;
}

}  // namespace

CheckpointFolder::CheckpointFolder(fs::path folder, Duration max_loss, Time start)
    : folder_{std::move(folder)},
      max_loss_{std::clamp<Duration>(max_loss, 1s, longest_save)},
      quiet_{std::min<Duration>(max_loss_ / 3, 30s)},
      start_{start},
      last_look_{start} {}

Duration CheckpointFolder::between_looks() const { return std::clamp<Duration>(quiet_ / 8, 100ms, 2s); }

void CheckpointFolder::look(Time now) {
  try {
    take_in(scan(), now);
  } catch (const std::system_error& error) {
    const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
    // Or else something in it was renamed or removed during the look, and the next one will do.
    if (std::error_code unknown; is_missing && (now < start_ + time_to_make_it || exists(folder_, unknown))) return;
    report_.problem = fmt::format("the checkpoint folder {} {}", folder_.string(),
                                  is_missing ? "does not exist" : "cannot be read: " + error.code().message());
    return;
  } catch (const std::length_error& error) {
    report_.problem = fmt::format("the checkpoint folder {} cannot be watched: {}", folder_.string(), error.what());
    return;
  }
  report_.problem.clear();
  last_look_ = now;
  count_if_quiet(now, quiet_);
  count_superseded(now);
}

void CheckpointFolder::look_last(Time now) {
  look(now);
  if (last_look_ == now) count_if_quiet(now, Duration{});
}

CheckpointFolder::Stamps CheckpointFolder::scan() const {
  if (!os::Descriptor::try_open(folder_ / ".", O_RDONLY | O_DIRECTORY).is_open()) os::throw_errno("read a folder");
  Stamps stamps;
  std::size_t count = 0;
  // The top of a volume has a lost+found that only root may enter.
  for (fs::recursive_directory_iterator entry{folder_, fs::directory_options::skip_permission_denied};
       entry != fs::recursive_directory_iterator{}; ++entry) {
    if (++count > most_files) throw std::length_error{fmt::format("it has over {} files", most_files)};
    struct stat about{};
    if (::lstat(entry->path().c_str(), &about) != 0) os::throw_errno("examine a file");
    if (S_ISDIR(about.st_mode) && is_folder_of_records(entry->path())) entry.disable_recursion_pending();
    if (!S_ISREG(about.st_mode)) continue;
    fs::path name = entry->path().lexically_relative(folder_);
    if (role_of(name) == FileRole::record) continue;
    const auto modified = std::chrono::seconds{about.st_mtim.tv_sec} + std::chrono::nanoseconds{about.st_mtim.tv_nsec};
    stamps.emplace(std::move(name), Stamp{about.st_ino, about.st_size, decltype(Stamp::modified){modified}});
  }
  return stamps;
}

void CheckpointFolder::take_in(const Stamps& stamps, Time now) {
  std::set<Stamp> counted;
  for (const auto& [name, file] : files_) {
    if (!file.is_new) counted.insert(file.stamp);
  }
  const auto is_counted = [&](const Stamps::value_type& one) { return counted.contains(one.second); };
  const std::set<fs::path> open =
      std::ranges::all_of(stamps, is_counted) ? std::set<fs::path>{} : open_for_writing_in(folder_);

  std::map<fs::path, File> files;
  for (const auto& [name, stamp] : stamps) {
    const auto known = files_.find(name);
    File file =
        known != files_.end() && known->second.stamp == stamp ? known->second : after_change(name, stamp, open, now);
    // An earlier save that is renamed, or copied with its dates, is no new one.
    if (counted.contains(stamp) || (known == files_.end() && stamp.modified < start_)) file.is_new = false;
    const bool was_open = std::exchange(file.is_open, open.contains(name));
    if (was_open && !file.is_open) file.changed = std::max(file.changed, last_look_);
    if (file.is_new && file.holds_work() && !file.is_open && !std::exchange(file.was_closed, true)) {
      series_[series_of(name)].push_back(file.changed);
    }
    files.emplace(name, std::move(file));
  }
  files_ = std::move(files);
}

CheckpointFolder::File CheckpointFolder::after_change(const fs::path& name, const Stamp& stamp,
                                                      const std::set<fs::path>& open, Time now) const {
  // A file server's clock may be anywhere.
  const Time changed = std::clamp(std::chrono::floor<Duration>(stamp.modified), std::min(last_look_, now), now);
  File file{.stamp = stamp,
            .role = role_of(name),
            .tail = bytes_before(folder_ / name, stamp.size),
            .is_new = true,
            .began = changed,
            .changed = changed};
  const auto known = files_.find(name);
  if (known == files_.end() || known->second.stamp.inode != stamp.inode) return file;
  const File& before = known->second;
  if (before.is_new && before.is_open) file.began = before.began;
  const bool is_appended = before.stamp.size > 0 && stamp.size > before.stamp.size &&
                           bytes_before(folder_ / name, before.stamp.size) == before.tail;
  if (!is_appended) return file;
  // Either a slow write goes on, or it is a log.
  const bool gained_lines =
      file.role != FileRole::temporary && !before.is_open && !open.contains(name) && ends_in_a_line_of_text(file.tail);
  file.is_new = before.is_new && !gained_lines;
  file.began = before.began;
  file.was_closed = before.was_closed;
  return file;
}

/// Such a file holds up no save: a log under another name, or what a failed save has left.
bool CheckpointFolder::is_stray(const File& file, Time now) const {
  if (file.role == FileRole::temporary && !file.is_open) return now - file.changed > max_loss_;
  if (!file.is_open && now - file.changed >= quiet_) return false;
  return now - file.began > (file.is_open && ends_in_a_line_of_text(file.tail) ? max_loss_ : longest_save);
}

void CheckpointFolder::count_if_quiet(Time now, Duration quiet) {
  std::optional<Time> saved;
  for (const auto& [name, file] : files_) {
    if (!file.is_new || is_stray(file, now)) continue;
    if (file.is_open || file.role == FileRole::temporary || now - file.changed < quiet) return;
    if (file.holds_work()) saved = std::max(saved.value_or(file.changed), file.changed);
  }
  for (auto& [name, file] : files_) file.is_new = file.is_new && is_stray(file, now);
  series_.clear();
  report_.latest = std::max(report_.latest, saved);
}

/// A job that saves all the time leaves its folder no quiet, but a save is over once the next has been written. Shards
/// with plain names look like saves, so this waits for as long as the save is still of use.
void CheckpointFolder::count_superseded(Time now) {
  for (auto& [series, closed] : series_) {
    for (; closed.size() > 1 && now - closed.front() >= max_loss_ / 2; closed.pop_front()) {
      report_.latest = std::max(report_.latest, std::optional{closed.front()});
    }
  }
}

}  // namespace allot
