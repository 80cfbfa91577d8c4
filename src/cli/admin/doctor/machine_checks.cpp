#include <cstdlib>
#include <map>

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/local/local_backend.hpp"
#include "cli/admin/doctor/checks.hpp"
#include "gpus/monitor.hpp"
#include "os/accounts.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;
using std::filesystem::perms;

/// A machine with no card and no library of NVIDIA's is not broken for want of a driver.
bool should_have_driver() {
  if (::dlopen(gpus::MonitorOptions{}.library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return true;
  std::error_code missing;
  return std::ranges::any_of(std::filesystem::directory_iterator{"/sys/bus/pci/devices", missing},
                             [](const auto& device) {
                               return os::read_file(device.path() / "vendor") == "0x10de\n" &&
                                      os::read_file(device.path() / "class").value_or("").starts_with("0x03");
                             });
}

std::string census_of(const gpus::Inventory& inventory) {
  std::map<std::string, int> counts;
  for (const gpus::Gpu& gpu : inventory.gpus) ++counts[gpu.model.empty() ? "unknown" : gpu.model];
  std::vector<std::string> kinds;
  kinds.reserve(counts.size());
  for (const auto& [model, count] : counts) kinds.push_back(fmt::format("{} x {}", count, model));
  return fmt::to_string(fmt::join(kinds, ", "));
}

/// Whether it exists, and users other than its owner lack any of these rights.
bool is_closed(const std::filesystem::path& path, perms needed) {
  std::error_code unknown;
  return (status(path, unknown).permissions() & needed) != needed;
}

void check_runtime_folder(Findings& findings) {
  const std::filesystem::path folder = os::variable("ALLOT_RUNTIME_DIR").value_or("/run/allot");
  std::error_code missing;
  if (!is_directory(folder, missing)) return;
  const std::string remedy = fmt::format("chmod 755 '{}'", folder.string());
  if ((status(folder).permissions() & (perms::group_write | perms::others_write)) != perms::none) {
    findings.push_back(
        {broken, fmt::format("others can write to {}, so clients trust no server there", folder.string()), remedy});
  } else if (is_closed(folder, perms::others_read | perms::others_exec)) {
    findings.push_back({warning, fmt::format("other users cannot find the server in {}", folder.string()), remedy});
  }
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (::mkdtemp(path_.data()) == nullptr) os::throw_errno("make " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = absolute(std::filesystem::temp_directory_path()) / "allot-doctor-XXXXXX";
};

std::optional<RunEnd> await_end(Backend& backend, RunId run) {
  constexpr int most_seconds = 30;
  std::optional<RunEnd> end;
  for (int seconds = 0; seconds < most_seconds && !(end = backend.list()[run]); ++seconds) {
    pollfd doorbell{.fd = backend.doorbell(), .events = POLLIN};
    ::poll(&doorbell, 1, 1000);
  }
  return end;
}

}  // namespace

Findings check_driver() {
  const gpus::Inventory inventory = gpus::take_inventory();
  if (!inventory.unusable.empty()) {
    if (should_have_driver()) return {finding_from(broken, inventory.unusable, "see what 'nvidia-smi' says")};
    return {{warning, "this machine has no NVIDIA GPU and no driver",
             "to try allot without any, start the server with --gpus 8"}};
  }
  Findings findings{
      inventory.gpus.empty()
          ? Finding{broken, fmt::format("driver {} finds no GPU", inventory.driver_version),
                    "see what 'nvidia-smi' and 'dmesg' say; in a container, pass the GPUs through"}
          : Finding{ok, fmt::format("driver {} finds {}", inventory.driver_version, census_of(inventory))}};
  for (const std::string& problem : inventory.problems)
    findings.push_back(finding_from(warning, problem, "see 'dmesg'"));
  return findings;
}

Findings check_cgroups(const std::optional<ServerStatus>& server) {
  std::vector<std::string> gaps = server ? server->not_enforced : local::CgroupHome::find().examined().gaps();
  if (server) std::erase(gaps, local::gap_without_root(server->user));
  if (gaps.empty()) return {{ok, "each run gets a cgroup, which holds it to its GPUs, CPUs and memory"}};
  Findings findings;
  for (const std::string& gap : gaps) findings.push_back(finding_from(warning, gap, "see the server's log"));
  return findings;
}

Findings check_permissions(const std::optional<ServerStatus>& server) {
  const std::string user = server ? server->user : os::user_name();
  const std::string gap = local::gap_without_root(user);
  const bool is_root = server ? std::ranges::count(server->not_enforced, gap) == 0 : ::geteuid() == 0;
  Findings findings{is_root ? Finding{ok, "as root, the server runs each job as its submitter"}
                            : finding_from(warning, gap, "")};
  for (const char* device : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) {
    if (!is_closed(device, perms::others_read | perms::others_write)) continue;
    findings.push_back({warning, fmt::format("not every user can open {}, without which a job has no GPU", device),
                        "add the users to its group, or load the driver with NVreg_DeviceFileMode=0666"});
  }
  if (is_root && is_closed("/var/tmp", perms::others_exec)) {
    findings.push_back({broken, "jobs cannot enter /var/tmp, and so cannot create $ALLOT_DONE", "chmod 1777 /var/tmp"});
  }
  if (is_root) check_runtime_folder(findings);
  return findings;
}

Findings check_back_end() {
  const TemporaryFolder state;
  local::LocalBackend backend{state.path(), local::this_machine(Gpus{}), "/proc/self/exe",
                              local::CgroupHome::find().examined()};
  // With a terminal, which needs the most of the machine.
  const Launch trial{
      .run = {.id = RunId{1}},
      .command = {.arguments = {"/bin/sh", "-c", "printf heard"}, .directory = "/", .input = Input::terminal}};
  backend.start(trial);
  const std::optional<RunEnd> end = await_end(backend, trial.run.id);
  const std::string log = backend.read_log(trial.run.job, 0, 4096).bytes;
  if (end && end->exit_code == 0 && log == "heard")
    return {{ok, "local: a trial run started, wrote its log and ended"}};
  return {
      {broken,
       fmt::format("local: a trial run {}: {}", end ? "failed" : "did not end", log.empty() ? "it wrote nothing" : log),
       "a run needs /proc, /dev/ptmx, /bin/sh, free space, and room under the limit on processes"}};
}

}  // namespace allot::cli::doctor
