#include "backends/local/failed_gpus.hpp"

#include <sstream>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "os/clocks.hpp"
#include "os/files.hpp"

namespace allot::local {

// The file has the boot's id on its first line, and a GPU's id and cause on each of the others.
FailedGpus::FailedGpus(std::filesystem::path file)
    : file_{std::move(file)}, boot_{os::boot_id().empty() ? "unknown" : os::boot_id()} {
  std::istringstream lines{os::read_file(file_).value_or("")};
  if (std::string boot; !(lines >> boot) || boot != boot_) return;
  for (std::string gpu; lines >> gpu;) std::getline(lines >> std::ws, causes_[gpu]);
}

std::optional<std::string> FailedGpus::cause(const std::string& gpu) const {
  const auto found = causes_.find(gpu);
  return found == causes_.end() ? std::nullopt : std::optional{found->second};
}

void FailedGpus::add(const std::string& gpu, const std::string& cause) {
  if (causes_.try_emplace(gpu, cause).second) saved_ = false;
}

void FailedGpus::remove(const std::string& gpu) {
  if (causes_.erase(gpu) > 0) saved_ = false;
}

void FailedGpus::save() {
  if (saved_ || file_.empty()) return;
  std::string text = boot_ + '\n';
  for (const auto& [gpu, cause] : causes_) text += fmt::format("{} {}\n", gpu, cause);
  try {
    os::replace_file(file_, text, os::Survives::crash);
    saved_ = true;
  } catch (const std::system_error&) {
    return;  // A full disk must not keep a GPU from being taken out.
  }
}

}  // namespace allot::local
