#include "backends/local/local_backend.hpp"

#include <random>
#include <set>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/local/lost_run.hpp"
#include "backends/log_file.hpp"
#include "backends/whole_gpus.hpp"
#include "model/errors.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

std::uint64_t limit_of_open_files() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

/// Read before the server raises it for its connections: a command that uses `select` breaks under a higher one.
const std::uint64_t open_files_at_start = limit_of_open_files();

/// Stored runs and outages name the node, so it keeps its first name when the host's changes.
Machine under_first_name(Machine machine, const std::filesystem::path& file) {
  if (const std::optional<std::string> name = os::read_file(file)) {
    machine.node.name = name->substr(0, name->find('\n'));
  } else {
    os::make_private_folder(file.parent_path());
    os::replace_file(file, machine.node.name + '\n', os::Survives::power_loss);
  }
  return machine;
}

}  // namespace

std::string gap_without_root(const std::string& account) {
  return fmt::format(
      "jobs are not kept from each other or from the state folder: the server is not root, so all run as {}; "
      "if several people share this machine, run it as root",
      account);
}

LocalBackend::LocalBackend(std::filesystem::path state, Machine machine, std::filesystem::path program,
                           CgroupHome cgroups)
    : state_{std::move(state)},
      devices_{under_first_name(std::move(machine), state_ / "node-name"), state_ / "failed-gpus"},
      launcher_{std::move(program), state_ / "runs"},
      cgroups_{std::move(cgroups)},
      own_account_{os::user_name()},
      terminals_{state_ / "terminals"} {
  os::make_private_folder(state_ / "runs");
  os::make_private_folder(state_ / "logs");
  const std::filesystem::path doorbell = folder_of(RunId{}).servers_doorbell();
  make_pipe(doorbell);
  doorbell_ = os::Descriptor::open(doorbell, O_RDWR | O_NONBLOCK);
  find_runs();
}

void LocalBackend::find_runs() {
  // Those of folders, and of claims that have outlasted theirs.
  for (const std::int64_t id : os::numbers_in(state_ / "runs")) runs_.try_emplace(RunId{id});
  // Oldest first: one that has ended, and is not yet forgotten, may have left its GPUs to a later one.
  std::set<JobId> jobs;
  for (const auto& [run, seen_alive] : runs_) {
    const Assignment assignment = folder_of(run).assignment().value_or(Assignment{});
    devices_.restore(run, assignment.devices, assignment.shared_gpu);
    jobs.insert(assignment.job);
  }
  terminals_.wipe_soon_all_but(jobs);
}

RunFolder LocalBackend::folder_of(RunId run) const { return RunFolder{state_ / "runs", run}; }

std::filesystem::path LocalBackend::log_of(JobId job) const {
  return exists(terminals_.file_of(job)) ? terminals_.file_of(job) : log_file_of(state_, job);
}

std::vector<GpuStatus> LocalBackend::gpus() {
  std::vector<GpuStatus> all = devices_.statuses();
  stalls_.mark(all, [this](RunId run) {
    const std::optional<Cgroup> cgroup = folder_of(run).assignment().value_or(Assignment{}).cgroup;
    return cgroup ? cgroup->processes() : std::set<pid_t>{};
  });
  return all;
}

std::vector<std::string> LocalBackend::not_enforced() const {
  std::vector<std::string> gaps = cgroups_.gaps();
  if (devices_.cluster().gpus() > Gpus{} && devices_.closed_to({}).empty()) {
    gaps.emplace_back(
        "access to GPUs is not enforced: no device is known for them, as for any that --gpus declares; "
        "on a machine with GPUs, start the server without --gpus");
  }
  if (::geteuid() != 0) gaps.push_back(gap_without_root(own_account_));
  return gaps;
}

void LocalBackend::prepare(JobRequest& request, const JobCommand& command) const {
  if (!command.image.empty()) throw BadInput{"this server runs commands, not containers; leave out --image"};
  if (!devices_.are_placeholders()) require_whole_gpus(request, "on this machine's GPUs");
}

void LocalBackend::start(const Launch& launch) {
  const RunFolder folder = folder_of(launch.run.id);
  if (os::is_locked(folder.lock()) || folder.is_claimed()) return;
  try {
    folder.create(assignment_for(launch));
    runs_.try_emplace(launch.run.id);
    const auto lock = os::Descriptor::open(folder.lock(), O_RDWR | O_CREAT);
    if (lock.try_lock()) launcher_.launch(launch.run.id, lock);
  } catch (...) {
    forget(launch.run.id);  // It may be cancelled before the next try, and nobody would give its GPUs back.
    throw;
  }
}

Assignment LocalBackend::assignment_for(const Launch& launch) {
  Assignment assignment{.command = launch.command,
                        .grace = launch.grace,
                        .max_loss = launch.max_loss,
                        .job = launch.run.job,
                        .devices = devices_.hand_out(launch.run),
                        .shared_gpu = Devices::shared_gpu_of(launch.run),
                        .log = log_of(launch.run.job),
                        .open_files = open_files_at_start};
  if (assignment.is_unlogged()) assignment.log = terminals_.open(launch.run.job);
  isolate(launch, assignment);
  assignment.command.environment["CUDA_VISIBLE_DEVICES"] = fmt::to_string(fmt::join(assignment.devices, ","));
  assignment.command.environment["ALLOT_DONE"] = folder_of(launch.run.id).done(assignment);
  assignment.command.environment["ALLOT_SAVED"] = folder_of(launch.run.id).saved(assignment);
  return assignment;
}

void LocalBackend::isolate(const Launch& launch, Assignment& assignment) const {
  if (!launch.account.empty() && launch.account != own_account_) {
    assignment.account = launch.account;
    assignment.done = DoneFile::somewhere_new();
  }
  if (!cgroups_.cgroup()) return;
  Resources asked;
  for (const Part& part : launch.run.parts) asked += part.resources;
  // The random part keeps apart the runs of servers that share a cgroup.
  assignment.cgroup =
      cgroups_.cgroup()->child(fmt::format("allot-job-{}-{:08x}", number(launch.run.job), std::random_device{}()));
  assignment.confines = cgroups_.enforceable(
      {.cpus = asked.cpus, .memory = asked.memory, .closed = devices_.closed_to(assignment.devices)});
  assignment.supervisors_cgroup = cgroups_.for_supervisors();
}

void LocalBackend::stop(RunId run) {
  if (runs_.contains(run)) folder_of(run).order_stop();
}

void LocalBackend::stop_for(RunId run, const StopCause& cause) {
  if (os::now() > cause.lapses && runs_.contains(run) && !folder_of(run).stop_is_ordered()) {
    throw StopRefused{"the order is late, and the run has done more work since"};
  }
  stop(run);
}

std::map<RunId, SaveReport> LocalBackend::saves() {
  std::map<RunId, SaveReport> reports;
  for (const auto& [run, seen_alive] : runs_) {
    if (SaveReport report = folder_of(run).saves(); report != SaveReport{}) reports.emplace(run, std::move(report));
  }
  return reports;
}

Listing LocalBackend::list() {
  std::ignore = doorbell_.read_some();
  terminals_.wipe_what_is_due();
  Listing listing;
  std::vector<RunId> abandoned;
  const Moment now = Moment::now();
  for (auto& [run, seen_alive] : runs_) {
    const RunFolder folder = folder_of(run);
    // In this order: a supervisor records the end before it lets go of the lock.
    const bool supervised = os::is_locked(folder.lock());
    const std::optional<RunEnd> end = folder.end();
    if (supervised) seen_alive = now;
    if (supervised || end) {
      listing[run] = end;
    } else if (folder.is_claimed() || !exists(folder.path())) {
      listing[run] = end_lost_run(folder, seen_alive);
      if (!listing[run]) seen_alive = now;
    } else {
      abandoned.push_back(run);
    }
    // The server decides before it calls `forget`, and must know by then if one of these GPUs has failed.
    if (listing.contains(run) && listing.at(run)) devices_.take_back(run);
  }
  // No supervisor can come for these. A crash left them half made or half removed, and they must not keep their GPUs.
  for (const RunId run : abandoned) forget(run);
  return listing;
}

void LocalBackend::forget(RunId run) {
  runs_.erase(run);
  devices_.take_back(run);
  const RunFolder folder = folder_of(run);
  // A supervisor that was lost has left these behind.
  const Assignment assignment = folder.assignment().value_or(Assignment{});
  if (assignment.cgroup) std::ignore = assignment.cgroup->remove();
  if (assignment.done) assignment.done->remove();
  if (assignment.is_unlogged()) terminals_.wipe_soon(assignment.job);
  // A run that was never claimed may be started again at once, in the same folder.
  folder.is_claimed() ? cleaner_.remove(folder) : folder.remove();
}

LogPiece LocalBackend::read_log(JobId job, std::int64_t offset, std::size_t at_most) const {
  return read_log_file(log_of(job), offset, at_most);
}

void LocalBackend::append_to_log(JobId job, std::string_view text) { append_to_log_file(log_of(job), text); }

void LocalBackend::remove_log(JobId job) {
  std::filesystem::remove(log_file_of(state_, job));
  std::filesystem::remove(terminals_.file_of(job));
}

void LocalBackend::note_reader(RunId run, std::int64_t offset) { folder_of(run).note_reader(offset); }

std::size_t LocalBackend::send_input(RunId run, std::string_view bytes) {
  // This fails to open until the supervisor is there to read.
  return os::Descriptor::try_open(folder_of(run).input(), O_WRONLY | O_NONBLOCK).write_some(bytes);
}

void LocalBackend::end_input(RunId run) {
  if (runs_.contains(run)) folder_of(run).end_input();
}

void LocalBackend::resize_terminal(RunId run, TerminalSize size) {
  if (runs_.contains(run)) folder_of(run).resize_terminal(size);
}

}  // namespace allot::local
