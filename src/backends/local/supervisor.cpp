#include "backends/local/supervisor.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <set>
#include <span>
#include <thread>
#include <tuple>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/local/processes.hpp"
#include "backends/local/run_folder.hpp"
#include "backends/local/streams.hpp"
#include "model/errors.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

/// What a command leaves behind when it exits by itself has no checkpoint to write.
constexpr Duration grace_for_leftovers = 2s;

// As in a shell.
constexpr int cannot_run = 126;
constexpr int not_found = 127;

[[noreturn]] void give_up(const std::string& action, int status) {
  fmt::print(stderr, "allot: cannot {}: {}\n", action, std::strerror(errno));
  ::_exit(status);
}

[[noreturn]] void become_command(JobCommand command, const Streams& streams) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  streams.become_standard();
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  if (::chdir(command.directory.c_str()) != 0) give_up("enter " + command.directory, cannot_run);
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) variables.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> environment = os::as_argv(variables);
  environ = environment.data();  // So that the program is looked for on the job's PATH.
  ::execvp(command.arguments.front().c_str(), os::as_argv(command.arguments).data());
  give_up("run " + command.arguments.front(), errno == ENOENT ? not_found : cannot_run);
}

/// A shell at its prompt ignores SIGTERM, and leaves when its terminal hangs up.
bool is_interactive_shell(const JobCommand& command) {
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  return command.input == Input::terminal && command.arguments.front().ends_with("sh") &&
         std::ranges::all_of(std::span{command.arguments}.subspan(1), is_option);
}

class Supervisor {
 public:
  Supervisor(const RunFolder& folder, const Assignment& assignment)
      : folder_{folder},
        assignment_{assignment},
        doorbell_{os::Descriptor::open(folder.doorbell(), O_RDWR | O_NONBLOCK)},
        streams_{folder, assignment} {}

  RunEnd run() {
    start_command();
    obey_orders();
    while (reap()) {
      if (end_.exit_code) terminate_leftovers();
      if (kill_at_ && SteadyClock::now() >= *kill_at_) kill_everything();
      wait_for_news();
    }
    take_signals();
    while (streams_.relay()) {
    }
    end_.time = os::now();
    end_.done = exists(folder_.done());
    return end_;
  }

 private:
  void start_command() {
    // Orphans become our children, so that none escapes by leaving the group.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    command_ = ::fork();
    if (command_ < 0) os::throw_errno("start a process");
    if (command_ == 0) become_command(assignment_.command, streams_);
    streams_.close_commands_ends();
  }

  /// Says whether any descendant is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (child == command_ && !end_.exit_code) end_.exit_code = os::exit_status(status);
    }
    return child == 0;
  }

  void wait_for_news() {
    std::vector<pollfd> watched = streams_.watched();
    watched.push_back({.fd = signals_.descriptor(), .events = POLLIN});
    watched.push_back({.fd = doorbell_.get(), .events = POLLIN});
    constexpr int while_stopping_ms = 50;
    ::poll(watched.data(), watched.size(), kill_at_ ? while_stopping_ms : -1);
    streams_.relay();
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
    kill_at_ = SteadyClock::now() + assignment_.grace;
    terminate(command_);
    if (is_interactive_shell(assignment_.command)) ::kill(command_, SIGHUP);
  }

  /// After a stop they keep the whole grace: a wrapper script dies at once, while its child writes the checkpoint.
  void terminate_leftovers() {
    if (!kill_at_) kill_at_ = SteadyClock::now() + std::min(assignment_.grace, grace_for_leftovers);
    for (const pid_t group : groups_of_children()) terminate(group);
  }

  void terminate(pid_t group) {
    if (!terminated_.insert(group).second) return;
    signal_group(group, SIGTERM);
    signal_group(group, SIGCONT);
  }

  void kill_everything() const {
    for (const pid_t group : end_.exit_code ? groups_of_children() : std::set{command_}) signal_group(group, SIGKILL);
  }

  /// A command that has only just been forked has no group of its own yet.
  static void signal_group(pid_t group, int signal) {
    if (::kill(-group, signal) != 0) ::kill(group, signal);
  }

  const RunFolder& folder_;
  const Assignment& assignment_;
  os::Signals signals_{SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGPIPE, SIGXFSZ};
  os::Descriptor doorbell_;
  Streams streams_;
  pid_t command_ = 0;
  std::set<pid_t> terminated_;  ///< Each group hears SIGTERM once: many programs take a second as "do not save".
  std::optional<SteadyClock::time_point> kill_at_;
  RunEnd end_;
};

RunEnd run_or_report(const RunFolder& folder, const Assignment& assignment) {
  try {
    return Supervisor{folder, assignment}.run();
  } catch (const std::exception& error) {
    const auto log = os::Descriptor::try_open(assignment.log, O_WRONLY | O_CREAT | O_APPEND);
    std::ignore = log.write_all(fmt::format("allot: {}\n", error.what()));
    return {.time = os::now(), .exit_code = cannot_run};
  }
}

/// The exit status exists nowhere else, so a full disk is waited out.
void record_patiently(const RunFolder& folder, const RunEnd& end) {
  while (exists(folder.path())) {
    try {
      folder.record(end);
      return;
    } catch (const std::system_error&) {
      std::this_thread::sleep_for(1s);
    }
  }
}

}  // namespace

void supervise(const std::filesystem::path& run_folder) {
  const RunFolder folder{run_folder};
  const std::optional<Assignment> assignment = folder.assignment();
  if (!assignment || ::fcntl(inherited_lock, F_SETFD, FD_CLOEXEC) != 0) {
    throw BadInput{"this command is for the server's own use; to run something, use 'allot submit'"};
  }
  // As a grandchild, it is out of the way of whoever ends the server's process tree.
  if (::fork() > 0) ::_exit(0);
  ::prctl(PR_SET_NAME, "allot-run");
  if (::chdir("/") != 0) os::throw_errno("enter /");
  if (!folder.claim()) return;
  record_patiently(folder, run_or_report(folder, *assignment));
  ring(folder.servers_doorbell());
}

}  // namespace allot::local
