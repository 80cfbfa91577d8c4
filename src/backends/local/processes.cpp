#include "backends/local/processes.hpp"

#include <cerrno>
#include <csignal>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/files.hpp"

namespace allot::local {
namespace {

/// By its real user, as the kernel decides who may signal it.
bool belongs_to(const HeldProcess& process, uid_t user) {
  return process.read("status").find(fmt::format("\nUid:\t{}\t", user)) != std::string::npos;
}

}  // namespace

HeldProcess::HeldProcess(pid_t id)
    : id_{id}, folder_{os::Descriptor::try_open(fmt::format("/proc/{}", id), O_RDONLY | O_DIRECTORY)} {}

std::string HeldProcess::read(const char* file) const {
  return os::Descriptor{::openat(folder_.get(), file, O_RDONLY | O_CLOEXEC)}.read_to_end();
}

bool HeldProcess::kill() const {
  if (::syscall(SYS_pidfd_send_signal, folder_.get(), SIGKILL, nullptr, 0) == 0) return true;
  // Before Linux 5.1, the best that can be done is to look just before.
  return errno == ENOSYS && !read("stat").empty() && ::kill(id_, SIGKILL) == 0;
}

std::set<pid_t> groups_of_children() {
  std::set<pid_t> groups;
  for (const std::int64_t id : os::numbers_in("/proc")) {
    // "pid (name) state parent group ...", where the name may hold anything.
    const std::string stat = HeldProcess{static_cast<pid_t>(id)}.read("stat");
    std::istringstream fields{stat.substr(stat.rfind(')') + 1)};
    char state = 0;
    pid_t parent = 0;
    pid_t group = 0;
    if (fields >> state >> parent >> group && parent == ::getpid() && group > 1) groups.insert(group);
  }
  return groups;
}

bool kill_processes_with(const std::string& variable, uid_t user) {
  const std::string entry = '\0' + variable + '\0';
  bool found = false;
  for (const std::int64_t id : os::numbers_in("/proc")) {
    const HeldProcess process{static_cast<pid_t>(id)};
    if (id == ::getpid() || !belongs_to(process, user)) continue;
    if (('\0' + process.read("environ")).find(entry) != std::string::npos) found |= process.kill();
  }
  return found;
}

}  // namespace allot::local
