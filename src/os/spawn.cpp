#include "os/spawn.hpp"

#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/process.hpp"

namespace allot::os {

pid_t spawn_apart(const std::string& program, std::vector<std::string> arguments, const Environment& environment,
                  const std::vector<int>& descriptors) {
  std::vector<std::string> variables = as_assignments(environment);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  const int count = static_cast<int>(descriptors.size());
  for (int number = count - 1; number >= 0; --number) {
    if (descriptors[number] == nowhere) {
      ::posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
    } else {
      ::posix_spawn_file_actions_adddup2(&files, descriptors[number], number);
    }
  }
  ::posix_spawn_file_actions_addclosefrom_np(&files, count);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int error = ::posix_spawnp(&child, program.c_str(), &files, &attributes, as_argv(arguments).data(),
                                   as_argv(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot run " + program};
  return child;
}

Descriptor file_in_memory(std::string_view content) {
  Descriptor file{::memfd_create("allot", MFD_CLOEXEC)};
  if (!file.is_open() || !file.write_all(content) || ::lseek(file.get(), 0, SEEK_SET) != 0) {
    throw_errno("make a file in memory");
  }
  return file;
}

void block_all_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace allot::os
