#include "backends/local/terminal_logs.hpp"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "backends/log_file.hpp"
#include "os/clocks.hpp"
#include "os/files.hpp"

namespace allot::local {
namespace {

constexpr Duration time_to_read_the_end = std::chrono::seconds{5};

void wipe(const std::filesystem::path& file, Bytes end_to_keep) {
  try {
    // Not removed, since a reader's offset must stay right for the job's next run.
    if (exists(file)) cut_log_file(file, false, end_to_keep);
  } catch (const std::system_error&) {
    std::error_code hopeless;
    remove(file, hopeless);  // This needs no room on the disk.
  }
}

}  // namespace

TerminalLogs::TerminalLogs(std::filesystem::path folder) : folder_{std::move(folder)} {
  os::make_private_folder(folder_);
}

std::filesystem::path TerminalLogs::file_of(JobId job) const { return folder_ / fmt::format("{}.log", number(job)); }

std::filesystem::path TerminalLogs::open(JobId job) {
  due_.erase(job);
  append_to_log_file(file_of(job), "");
  return file_of(job);
}

void TerminalLogs::wipe_soon(JobId job) { due_[job] = os::uptime() + time_to_read_the_end; }

void TerminalLogs::wipe_soon_all_but(const std::set<JobId>& running) {
  for (const std::int64_t job : os::numbers_in(folder_)) {
    if (!running.contains(JobId{job})) wipe_soon(JobId{job});
  }
}

void TerminalLogs::wipe_what_is_due() {
  std::erase_if(due_, [&](const auto& one) {
    if (os::uptime() < one.second) return false;
    wipe(file_of(one.first), 0);
    return true;
  });
}

void wait_and_wipe(const std::filesystem::path& terminal_log) {
  const Bytes own_end = end_of_log_file(terminal_log);
  std::this_thread::sleep_for(time_to_read_the_end);
  wipe(terminal_log, std::max(end_of_log_file(terminal_log) - own_end, Bytes{0}));
}

}  // namespace allot::local
