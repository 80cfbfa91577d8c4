#include "backends/local/terminal_logs.hpp"

#include <charconv>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "backends/log_file.hpp"
#include "os/clocks.hpp"
#include "os/files.hpp"

namespace allot::local {
namespace {

constexpr Duration time_to_read_the_end = std::chrono::seconds{5};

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
  for (const auto& entry : std::filesystem::directory_iterator{folder_}) {
    const std::string name = entry.path().filename();
    std::int64_t job = 0;
    if (std::from_chars(name.data(), &name[name.size()], job).ec != std::errc{}) continue;
    if (!running.contains(JobId{job})) wipe_soon(JobId{job});
  }
}

void TerminalLogs::wipe_what_is_due() {
  std::erase_if(due_, [&](const auto& one) {
    if (os::uptime() < one.second) return false;
    const std::filesystem::path file = file_of(one.first);
    try {
      // Not removed, since a reader's offset must stay right for the job's next run.
      if (exists(file)) cut_log_file(file, false, 0);
    } catch (const std::system_error&) {
      std::error_code hopeless;
      remove(file, hopeless);  // This needs no room on the disk.
    }
    return true;
  });
}

}  // namespace allot::local
