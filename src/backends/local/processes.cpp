#include "backends/local/processes.hpp"

#include <charconv>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include "os/files.hpp"

namespace allot::local {
namespace {

std::vector<pid_t> all_processes() {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
    const std::string name = entry.path().filename();
    pid_t process = 0;
    if (std::from_chars(name.data(), &name[name.size()], process).ec == std::errc{}) found.push_back(process);
  }
  return found;
}

std::string read_about(pid_t process, const char* file) {
  return os::read_file(fmt::format("/proc/{}/{}", process, file)).value_or("");
}

}  // namespace

std::set<pid_t> groups_of_children() {
  std::set<pid_t> groups;
  for (const pid_t process : all_processes()) {
    // "pid (name) state parent group ...", where the name may hold anything.
    const std::string stat = read_about(process, "stat");
    std::istringstream fields{stat.substr(stat.rfind(')') + 1)};
    char state = 0;
    pid_t parent = 0;
    pid_t group = 0;
    if (fields >> state >> parent >> group && parent == ::getpid() && group > 1) groups.insert(group);
  }
  return groups;
}

bool kill_processes_with(const std::string& variable) {
  const std::string entry = '\0' + variable + '\0';
  bool found = false;
  for (const pid_t process : all_processes()) {
    if (process == ::getpid() || ('\0' + read_about(process, "environ")).find(entry) == std::string::npos) continue;
    found |= ::kill(process, SIGKILL) == 0;
  }
  return found;
}

}  // namespace allot::local
