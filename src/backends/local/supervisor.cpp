#include "backends/local/supervisor.hpp"

#include <algorithm>
#include <csignal>
#include <set>
#include <span>
#include <thread>
#include <tuple>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/local/command_process.hpp"
#include "backends/local/launcher.hpp"
#include "backends/local/processes.hpp"
#include "backends/local/run_folder.hpp"
#include "backends/local/save_watch.hpp"
#include "backends/local/streams.hpp"
#include "backends/local/terminal_logs.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// What a command leaves behind when it exits by itself has no checkpoint to write.
constexpr Duration grace_for_leftovers = 2s;

/// How far the end of a run that is lost may be out.
constexpr Duration between_signs_of_life = 5s;

/// A shell at its prompt ignores SIGTERM, and leaves when its terminal hangs up.
bool is_interactive_shell(const JobCommand& command) {
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  return command.input == Input::terminal && command.arguments.front().ends_with("sh") &&
         std::ranges::all_of(std::span{command.arguments}.subspan(1), is_option);
}

class Supervisor {
 public:
  Supervisor(const RunFolder& folder, const Assignment& assignment, RunLog& log)
      : folder_{folder},
        assignment_{assignment},
        doorbell_{os::Descriptor::open(folder.doorbell(), O_RDWR | O_NONBLOCK)},
        streams_{folder, assignment.command.input, log} {}

  RunEnd run() {
    // Orphans become our children, so that none escapes by leaving the group.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    const Moment start = Moment::now();
    command_ = start_command(assignment_, streams_);
    SaveWatch saves{folder_, assignment_, start};  // After the fork, since it may start a thread.
    if (assignment_.supervisors_cgroup) std::ignore = assignment_.supervisors_cgroup->adopt(::getpid());
    obey_orders();
    while (reap()) {
      if (end_.exit_code) terminate_leftovers();
      if (kill_at_ && steady_clock::now() >= *kill_at_) kill_everything();
      show_life();
      saves.tend();
      wait_for_news();
    }
    take_signals();
    streams_.drain();
    saves.finish(was_cut_short());
    end_.done = folder_.is_done(assignment_);
    return end_;
  }

 private:
  void show_life() {
    if (steady_clock::now() < next_sign_) return;
    folder_.give_sign_of_life();
    next_sign_ = steady_clock::now() + between_signs_of_life;
  }

  /// A wrapper script dies of SIGTERM at once, while its child goes on to write the checkpoint.
  [[nodiscard]] bool was_cut_short() const {
    const bool took_its_time =
        end_.told_to_stop && kill_at_ && steady_clock::now() - (*kill_at_ - assignment_.grace) > 1s;
    return had_to_kill_ || (died_of_signal_ && !took_its_time);
  }

  /// Says whether any descendant is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != command_ || end_.exit_code) continue;
      end_.exit_code = os::exit_status(status);
      died_of_signal_ = WIFSIGNALED(status);
    }
    return child == 0;
  }

  void wait_for_news() {
    std::vector<pollfd> watched = streams_.watched();
    watched.push_back({.fd = signals_.descriptor(), .events = POLLIN});
    watched.push_back({.fd = doorbell_.get(), .events = POLLIN});
    Duration at_most = kill_at_ ? 50ms : SaveWatch::between_looks;
    if (streams_.waits_for_reader()) at_most = 5ms;
    ::poll(watched.data(), watched.size(), static_cast<int>(at_most.count()));
    streams_.relay(!kill_at_);
    take_signals();
    if (!doorbell_.read_some().empty()) obey_orders();
  }

  /// A machine that shuts down sends SIGTERM to the command too, so an exit that comes with it is not the command's
  /// own.
  void take_signals() {
    while (const std::optional<int> signal = signals_.next()) {
      if (signal != SIGTERM) continue;
      if (!kill_at_) end_.told_to_stop = true;
      stop();
    }
  }

  void obey_orders() {
    if (folder_.stop_is_ordered()) stop();
    if (folder_.input_has_ended()) streams_.end_input();
    if (const std::optional<TerminalSize> size = folder_.terminal_size()) streams_.resize(*size);
  }

  void stop() {
    reap();
    if (kill_at_ || end_.exit_code) return;
    end_.told_to_stop = true;
    kill_at_ = steady_clock::now() + assignment_.grace;
    terminate(command_);
    if (is_interactive_shell(assignment_.command)) ::kill(command_, SIGHUP);
  }

  /// After a stop they keep the whole grace: a wrapper script dies at once, while its child writes the checkpoint.
  void terminate_leftovers() {
    // The copier of the output is among them, and must finish.
    const Duration grace = assignment_.command.output.empty() ? assignment_.grace : grace_for_leftovers;
    if (!kill_at_) kill_at_ = steady_clock::now() + std::min(grace, grace_for_leftovers);
    for (const pid_t group : groups_of_children()) terminate(group);
  }

  void terminate(pid_t group) {
    if (!terminated_.insert(group).second) return;
    signal_group(group, SIGTERM);
    signal_group(group, SIGCONT);
  }

  void kill_everything() {
    had_to_kill_ = true;
    if (assignment_.cgroup) assignment_.cgroup->kill();
    for (const pid_t group : end_.exit_code ? groups_of_children() : std::set{command_}) signal_group(group, SIGKILL);
  }

  /// A command that has only just been forked has no group of its own yet.
  void signal_group(pid_t group, int signal) const {
    if (::kill(-group, signal) != 0 && group == command_ && !end_.exit_code) ::kill(command_, signal);
  }

  const RunFolder& folder_;
  const Assignment& assignment_;
  os::Signals signals_{SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGPIPE, SIGXFSZ};
  os::Descriptor doorbell_;
  Streams streams_;
  pid_t command_ = 0;
  std::set<pid_t> terminated_;  ///< Each group hears SIGTERM once: many programs take a second as "do not save".
  std::optional<steady_clock::time_point> kill_at_;
  steady_clock::time_point next_sign_;
  bool died_of_signal_ = false;
  bool had_to_kill_ = false;
  RunEnd end_;
};

RunEnd run_or_report(const RunFolder& folder, const Assignment& assignment, RunLog& log) {
  try {
    return Supervisor{folder, assignment, log}.run();
  } catch (const std::exception& error) {
    log.say(error.what());
    return {.exit_code = cannot_run};
  }
}

/// A run has not ended while anything in its cgroup could use a GPU.
void close_down(const Cgroup& cgroup, const Confines& confines, RunLog& log) {
  while (cgroup.is_populated()) {
    cgroup.kill();
    std::this_thread::sleep_for(50ms);
  }
  if (const std::int64_t killed = cgroup.killed_for_memory(); killed > 0) {
    const bool by_own_limit = confines.memory > 0 && cgroup.times_out_of_memory() > 0;
    log.say(fmt::format(
        "the kernel killed {} of this run's processes, because {}", killed,
        by_own_limit ? fmt::format("it reached its {} MiB of memory; ask for more with --memory", confines.memory >> 20)
                     : "the machine ran out of memory; say what the job needs with --memory"));
  }
  std::ignore = cgroup.remove();
}

/// The exit status exists nowhere else, so a full disk is waited out.
void record_patiently(const RunFolder& folder, const RunEnd& end, const Moment& moment) {
  while (exists(folder.path())) {
    try {
      folder.record(end, moment);
      return;
    } catch (const std::system_error&) {
      std::this_thread::sleep_for(1s);
    }
  }
}

void see_through(const RunFolder& folder) {
  const std::optional<Assignment> assignment = folder.assignment();
  if (!assignment || !folder.claim()) return;
  folder.erase_environment();
  RunLog log{assignment->log,
             assignment->is_unlogged() ? RunLog::Keeps::what_attach_needs : RunLog::Keeps::start_and_end};
  const RunEnd end = run_or_report(folder, *assignment, log);
  if (assignment->cgroup) close_down(*assignment->cgroup, assignment->confines, log);
  record_patiently(folder, end, Moment::now());
  if (assignment->done) assignment->done->remove();
  if (assignment->is_unlogged()) wait_and_wipe(assignment->log);
}

}  // namespace

void supervise(const std::filesystem::path& runs) {
  serve_launches([&](RunId run) { see_through(RunFolder{runs, run}); });
}

}  // namespace allot::local
