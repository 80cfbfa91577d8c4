#include "backends/local/run_log.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "backends/log_file.hpp"
#include "os/disk.hpp"

namespace allot::local {
namespace {

constexpr Bytes mebibyte = Bytes{1} << 20;

/// So that it takes many jobs to fill even a small disk.
Bytes largest_log_in(const std::filesystem::path& folder) {
  return std::clamp(os::disk_space(folder).size / 100, 4 * mebibyte, 64 * mebibyte);
}

}  // namespace

RunLog::RunLog(std::filesystem::path path, Keeps keeps)
    : path_{std::move(path)},
      keeps_{keeps},
      most_{keeps == Keeps::start_and_end ? largest_log_in(path_.parent_path()) : mebibyte} {}

bool RunLog::could_outrun(std::int64_t offset) const { return end_of_log_file(path_) - offset > most_ / 4; }

void RunLog::write(std::string_view output) {
  if (output.empty()) return;
  // Twice the reserve, or else one job's output could make the server refuse everyone's jobs.
  const os::DiskSpace disk = os::disk_space(path_.parent_path());
  if (disk.free >= 2 * disk.reserve() && append(output)) {
    said_it_drops_ = false;
  } else if (!said_it_drops_) {
    said_it_drops_ = say("the server's disk is nearly full, so output is dropped until it has room; the job goes on");
  }
}

bool RunLog::say(std::string_view words) {
  return append(fmt::format("{}allot: {}\n", is_mid_line_ ? "\n" : "", words));
}

bool RunLog::append(std::string_view bytes) {
  try {
    if (append_to_log_file(path_, bytes) > most_) cut_log_file(path_, keeps_ == Keeps::start_and_end, most_ / 2);
  } catch (const std::system_error&) {
    return false;
  }
  is_mid_line_ = !bytes.ends_with('\n');
  return true;
}

}  // namespace allot::local
