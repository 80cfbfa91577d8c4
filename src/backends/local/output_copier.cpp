#include "backends/local/output_copier.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/descriptor.hpp"

namespace allot::local {
namespace {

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

}  // namespace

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

}  // namespace allot::local
