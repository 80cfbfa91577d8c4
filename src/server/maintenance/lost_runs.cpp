#include "server/maintenance/lost_runs.hpp"

#include <cstdint>
#include <sstream>
#include <string>

#include "os/files.hpp"

namespace allot::server {
namespace {

constexpr const char* lost_runs_file = "lost-runs";

}  // namespace

LostRuns LostRuns::read(const std::filesystem::path& state) {
  std::istringstream numbers{os::read_file(state / lost_runs_file).value_or("")};
  std::int64_t value = 0;
  numbers >> value;
  LostRuns lost{.since = Time{Duration{value}}};
  while (numbers >> value) lost.runs.insert(RunId{value});
  return lost;
}

void LostRuns::write(const std::filesystem::path& state) const {
  std::string text = std::to_string(since.time_since_epoch().count());
  for (const RunId run : runs) text += ' ' + std::to_string(number(run));
  os::replace_file(state / lost_runs_file, text + '\n', os::Survives::power_loss);
}

}  // namespace allot::server
