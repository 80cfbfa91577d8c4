// The back end for one machine. Each run has a detached supervisor, which outlives the server and talks to it through a
// run_folder. Runs are confined by a cgroup. The process must ignore SIGPIPE.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/local/cgroup_home.hpp"
#include "backends/local/devices.hpp"
#include "backends/local/launcher.hpp"
#include "backends/local/run_cleaner.hpp"
#include "backends/local/run_folder.hpp"
#include "backends/local/stalls.hpp"
#include "backends/local/terminal_logs.hpp"
#include "os/descriptor.hpp"

namespace allot::local {

/// What a server that runs as this account, and not as root, says that it does not enforce.
std::string gap_without_root(const std::string& account);

class LocalBackend final : public Backend {
 public:
  /// Keeps its files in `state`, an absolute path. `program supervise FOLDER` must call `supervise`.
  LocalBackend(std::filesystem::path state, Machine machine, std::filesystem::path program,
               CgroupHome cgroups = CgroupHome::find().prepared());

  [[nodiscard]] Cluster cluster() const override { return devices_.cluster(); }
  std::vector<GpuStatus> gpus() override;
  [[nodiscard]] std::vector<std::string> not_enforced() const override;
  void prepare(JobRequest& request, const JobCommand& command) const override;
  void start(const Launch& launch) override;
  void stop(RunId run) override;
  void stop_for(RunId run, const StopCause& cause) override;
  Listing list() override;
  std::map<RunId, SaveReport> saves() override;
  void forget(RunId run) override;
  void put_back(const std::string& gpu) override { devices_.put_back(gpu); }
  [[nodiscard]] int doorbell() const override { return doorbell_.get(); }

  [[nodiscard]] LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const override;
  void append_to_log(JobId job, std::string_view text) override;
  void remove_log(JobId job) override;
  void note_reader(RunId run, std::int64_t offset) override;
  std::size_t send_input(RunId run, std::string_view bytes) override;
  void end_input(RunId run) override;
  void resize_terminal(RunId run, TerminalSize size) override;

 private:
  void find_runs();
  [[nodiscard]] RunFolder folder_of(RunId run) const;
  [[nodiscard]] std::filesystem::path log_of(JobId job) const;

  /// Hands the run its GPUs.
  Assignment assignment_for(const Launch& launch);
  void isolate(const Launch& launch, Assignment& assignment) const;

  std::filesystem::path state_;
  Devices devices_;
  Stalls stalls_;
  Launcher launcher_;
  CgroupHome cgroups_;
  std::string own_account_;
  os::Descriptor doorbell_;
  std::map<RunId, std::optional<Moment>> runs_;  ///< Those that have a folder, and when this last saw them alive.
  TerminalLogs terminals_;
  RunCleaner cleaner_;
};

}  // namespace allot::local
