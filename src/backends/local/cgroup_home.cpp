#include "backends/local/cgroup_home.hpp"

#include <system_error>
#include <tuple>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "backends/local/device_filter.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

constexpr const char* use_the_units =
    "run the server as root under allot.service and allot-runs.service, or set ALLOT_CGROUP to a cgroup that is "
    "allot's alone";

/// A trial cgroup is named after its process, which may be killed before it can remove it.
constexpr std::string_view trial_prefix = "allot-trial-";

void remove_stale_trials(const Cgroup& home) {
  for (const Cgroup& child : home.children()) {
    const std::string name = child.path().filename();
    if (!name.starts_with(trial_prefix)) continue;
    if (!std::filesystem::exists("/proc/" + name.substr(trial_prefix.size()))) std::ignore = child.remove();
  }
}

bool is_cgroup(const std::filesystem::path& folder) {
  struct statfs about{};
  return ::statfs(folder.c_str(), &about) == 0 && about.f_type == CGROUP2_SUPER_MAGIC;
}

std::string gap_of_controller(const Cgroup& home, const char* controller, const char* flag) {
  const std::string start = fmt::format("--{} is not enforced: the cgroup {}", flag, home.path().string());
  if (home.has(controller))
    return fmt::format("{} does not hand down the {} controller; {}", start, controller, use_the_units);
  return fmt::format(
      "{} has no {} controller; {}, and if version 1 of cgroups has the controller, boot with "
      "systemd.unified_cgroup_hierarchy=1",
      start, controller, use_the_units);
}

}  // namespace

std::optional<std::filesystem::path> cgroup_folder(std::string_view membership, std::string_view mounts) {
  std::filesystem::path own;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(std::string{membership}, '\n'))) {
    if (line.starts_with("0::")) own = line.substr(3);
  }
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(std::string{mounts}, '\n'))) {
    if (!absl::StrContains(line, " - cgroup2 ")) continue;
    // "id parent device root mount-point ...", where the root is the part of the hierarchy that is mounted.
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    const std::filesystem::path below = own.lexically_relative(fields.at(3));
    if (below == ".") return fields.at(4);
    if (!below.empty() && *below.begin() != "..") return fields.at(4) / below;
  }
  return std::nullopt;
}

CgroupHome CgroupHome::find() {
  CgroupHome home;
  if (const std::optional<std::string> given = os::variable("ALLOT_CGROUP")) {
    home.cgroup_.emplace(std::filesystem::absolute(*given));
    home.is_given_ = true;
  } else if (const auto own = cgroup_folder(os::read_file("/proc/self/cgroup").value_or(""),
                                            os::read_file("/proc/self/mountinfo").value_or(""))) {
    home.cgroup_.emplace(*own);
  }
  return home;
}

CgroupHome CgroupHome::prepared() const {
  try {
    if (is_given_ && is_cgroup(cgroup_->path())) rearrange();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): what is missing then shows as a gap.
  }
  CgroupHome home = *this;
  home.try_out();
  return home;
}

CgroupHome CgroupHome::examined() const {
  CgroupHome home = *this;
  home.try_out();
  if (is_given_ && home.cgroup_) {
    home.limits_cpus_ = cgroup_->has("cpu");
    home.limits_memory_ = cgroup_->has("memory");
  }
  return home;
}

void CgroupHome::rearrange() const {
  // Only the root of the hierarchy lacks this file, and that is not allot's to change.
  if (!exists(cgroup_->path() / "cgroup.type")) return;
  const Cgroup leaf = for_supervisors().value();
  leaf.make();
  for (const pid_t process : cgroup_->processes()) std::ignore = leaf.adopt(process);
  for (const char* controller : {"memory", "cpu"}) {
    if (cgroup_->has(controller)) cgroup_->hand_down(controller);
  }
}

void CgroupHome::try_out() {
  if (!cgroup_) return;
  const Cgroup trial = cgroup_->child(fmt::format("{}{}", trial_prefix, ::getpid()));
  try {
    if (!is_cgroup(cgroup_->path())) throw std::runtime_error{cgroup_->path().string() + " is no cgroup of version 2"};
    os::Descriptor::open(cgroup_->path() / "cgroup.procs", O_WRONLY);  // The right to move processes below it.
    trial.make();
  } catch (const std::runtime_error& error) {
    why_none_ = error.what();
    cgroup_.reset();
    return;
  }
  try {
    close_devices(trial.path(), {});
  } catch (const std::system_error& error) {
    why_no_filter_ = error.what();
  }
  std::ignore = trial.remove();
  remove_stale_trials(*cgroup_);
  limits_cpus_ = cgroup_->hands_down("cpu");
  limits_memory_ = cgroup_->hands_down("memory");
}

std::optional<Cgroup> CgroupHome::for_supervisors() const {
  if (!is_given_ || !cgroup_) return std::nullopt;
  return cgroup_->child("supervisors");
}

Confines CgroupHome::enforceable(Confines wanted) const {
  if (!limits_cpus_) wanted.cpus = 0;
  if (!limits_memory_) wanted.memory = 0;
  if (!cgroup_ || !why_no_filter_.empty()) wanted.closed.clear();
  return wanted;
}

std::vector<std::string> CgroupHome::gaps() const {
  if (!cgroup_) {
    return {
        fmt::format("without cgroups, --cpus, --memory and access to GPUs are not enforced, and a process that "
                    "clears its environment outlives a supervisor that is killed: {}; {}",
                    why_none_, use_the_units)};
  }
  std::vector<std::string> gaps;
  if (!limits_cpus_) gaps.push_back(gap_of_controller(*cgroup_, "cpu", "cpus"));
  if (!limits_memory_) gaps.push_back(gap_of_controller(*cgroup_, "memory", "memory"));
  if (!why_no_filter_.empty()) {
    gaps.push_back(
        fmt::format("access to GPUs is not enforced: {}; run the server as root, outside any container, on a "
                    "kernel with CONFIG_CGROUP_BPF",
                    why_no_filter_));
  }
  return gaps;
}

}  // namespace allot::local
