#include "backends/local/command_process.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/accounts.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

constexpr int not_found = 127;
constexpr const char* oom_score = "/proc/self/oom_score_adj";

/// Nothing if the command is to run as this process's own user.
std::optional<os::Account> other_account(const std::string& name) {
  if (name.empty()) return std::nullopt;
  std::optional<os::Account> account = os::account_named(name);
  if (!account) {
    throw std::runtime_error{
        fmt::format("cannot run as {}: this machine has no such user; ask an administrator for an account", name)};
  }
  if (::geteuid() != 0) {
    throw std::runtime_error{fmt::format(
        "cannot run as {}: the server runs as {}, and only root can run jobs as others; start the server as root", name,
        os::user_name())};
  }
  return account;
}

[[noreturn]] void give_up(const std::string& action, int status = cannot_run) {
  fmt::print(stderr, "allot: cannot {}: {}\n", action, std::strerror(errno));
  ::_exit(status);
}

/// What was set up for the server is not for its jobs.
void shed_servers_privileges(const Assignment& assignment, bool is_shielded) {
  ::closefrom(STDERR_FILENO + 1);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  if (rlimit files{}; assignment.open_files > 0 && ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::min<rlim_t>(assignment.open_files, files.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  if (is_shielded) std::ignore = os::Descriptor::try_open(oom_score, O_WRONLY).write_some("0");
}

void become(const os::Account& account, const std::vector<gid_t>& groups) {
  if (::setgroups(groups.size(), groups.data()) != 0 || ::setresgid(account.group, account.group, account.group) != 0 ||
      ::setresuid(account.id, account.id, account.id) != 0) {
    give_up("become the user " + account.name);
  }
  ::umask(S_IWGRP | S_IWOTH);
  // Whoever inherits a keyring may use its keys, whatever their user.
  ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
}

/// It ends when the last writer has, and no sooner: what a job prints while it stops is what its owner most wants.
[[noreturn]] void copy_until_end(const os::Descriptor& from, const os::Descriptor& file, const std::string& name) {
  ::prctl(PR_SET_NAME, "allot-output");
  const os::Descriptor log{STDOUT_FILENO};
  bool is_failing = false;
  for (std::string bytes; !(bytes = from.read_some()).empty();) {
    const bool was_failing = std::exchange(is_failing, !file.write_all(bytes));
    if (is_failing && !was_failing) {
      bytes += fmt::format("\nallot: cannot write {}: {}; the job goes on\n", name, std::strerror(errno));
    }
    std::ignore = log.write_all(bytes);
  }
  ::_exit(0);
}

/// For a process that has only its user's rights. From here on, its output is appended to the file as well, by another
/// process of the run. False, with `errno` set, if it cannot be.
bool copy_output_to(const std::string& file) {
  const os::Descriptor copy{::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666)};
  std::array<int, 2> ends{};
  if (!copy.is_open() || ::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const os::Descriptor reader{ends[0]};
  os::Descriptor writer{ends[1]};

  // As a grandchild in a session of its own, it is neither waited for nor signalled by the command.
  const pid_t child = ::fork();
  if (child == 0) {
    writer.close();
    ::close(STDIN_FILENO);
    ::setsid();
    for (const int signal : {SIGTERM, SIGHUP, SIGINT, SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
    const pid_t copier = ::fork();
    if (copier == 0) copy_until_end(reader, copy, file);
    ::_exit(copier < 0 ? errno : 0);
  }
  int status = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) < 0) return false;
  errno = WEXITSTATUS(status);
  return status == 0 && ::dup2(writer.get(), STDOUT_FILENO) >= 0 && ::dup2(writer.get(), STDERR_FILENO) >= 0;
}

[[noreturn]] void execute(const JobCommand& command, char** arguments, char** environment) {
  if (::chdir(command.directory.c_str()) != 0) give_up("enter " + command.directory);
  environ = environment;  // So that the program is looked for on the job's PATH.
  ::execvp(*arguments, arguments);
  const int status = errno == ENOENT ? not_found : cannot_run;
  give_up("run " + command.arguments.front(), status);
}

}  // namespace

pid_t start_command(const Assignment& assignment, const Streams& streams) {
  const std::optional<os::Account> account = other_account(assignment.account);
  std::vector<gid_t> groups;
  if (account) {
    groups = os::groups_of(*account);
    assignment.done.value().make_folders(account->id, account->group);
    streams.give_to(account->id);
  }
  const std::optional<Cgroup>& cgroup = assignment.cgroup;
  if (cgroup) {
    cgroup->make();
    cgroup->confine(assignment.confines);
  }

  // Made before the fork, after which each page that is touched costs a fault.
  std::vector<std::string> words = assignment.command.arguments;
  std::vector<std::string> variables = os::as_assignments(assignment.command.environment);
  std::vector<char*> arguments = os::as_argv(words);
  std::vector<char*> environment = os::as_argv(variables);
  const bool is_shielded = os::read_file(oom_score).value_or("").starts_with('-');

  const pid_t supervisor = ::getpid();
  const std::optional<pid_t> born_in_cgroup = cgroup ? cgroup->fork_into() : std::nullopt;
  const pid_t child = born_in_cgroup ? *born_in_cgroup : ::fork();
  if (child < 0) os::throw_errno("start a process");
  if (child > 0) return child;

  ::setsid();
  streams.become_standard();
  if (cgroup && !born_in_cgroup && !cgroup->adopt(::getpid())) give_up("join the cgroup " + cgroup->path().string());
  shed_servers_privileges(assignment, is_shielded);
  if (account) become(*account, groups);
  if (const std::optional<int>& mask = assignment.command.umask) ::umask(*mask);
  if (const std::string& file = assignment.command.output; !file.empty() && !copy_output_to(file))
    give_up("write " + file);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // A change of user would clear it.
  if (::getppid() != supervisor) ::_exit(cannot_run);
  execute(assignment.command, arguments.data(), environment.data());
}

}  // namespace allot::local
