// A control group of version 2, by its folder. One that does not exist counts as empty. Failures are
// std::system_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sys/types.h>

#include "backends/local/devices.hpp"
#include "model/resources.hpp"

namespace allot::local {

/// What a cgroup holds a run to. No CPUs or no memory stands for no limit.
struct Confines {
  MilliCpus cpus = 0;
  Bytes memory = 0;
  std::vector<DeviceNumber> closed;
};

class Cgroup {
 public:
  explicit Cgroup(std::filesystem::path path) : path_{std::move(path)} {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Cgroup child(std::string_view name) const { return Cgroup{path_ / name}; }
  [[nodiscard]] std::vector<Cgroup> children() const;

  /// Unless it exists.
  void make() const;
  void confine(const Confines& confines) const;
  /// With those below it. Only an empty one can go: says whether it is gone.
  [[nodiscard]] bool remove() const;

  /// Whether it may hand the controller, "cpu" or "memory", down to its children, and whether it does.
  [[nodiscard]] bool has(std::string_view controller) const;
  [[nodiscard]] bool hands_down(std::string_view controller) const;
  /// The kernel allows this only while the cgroup has no process of its own.
  void hand_down(std::string_view controller) const;

  /// Like `fork` in a process with one thread, but the child is born in this cgroup, which saves the milliseconds that
  /// a move takes. Nothing if the kernel refuses, as it does before Linux 5.7.
  [[nodiscard]] std::optional<pid_t> fork_into() const;
  /// Says whether the process could be moved here.
  [[nodiscard]] bool adopt(pid_t process) const;
  /// Without those of the cgroups below it.
  [[nodiscard]] std::set<pid_t> processes() const;

  /// Whether any process lives in it or below it.
  [[nodiscard]] bool is_populated() const;
  /// Sends them all SIGKILL. They take a while to go.
  void kill() const;
  /// What `kill` falls back on before Linux 5.14. It may have to be repeated.
  void kill_one_by_one() const;

  /// How often its memory limit was reached with nothing to reclaim, and how many of its processes the kernel killed
  /// for want of memory, under that limit or the machine's.
  [[nodiscard]] std::int64_t times_out_of_memory() const { return count("memory.events", "oom"); }
  [[nodiscard]] std::int64_t killed_for_memory() const { return count("memory.events", "oom_kill"); }

 private:
  [[nodiscard]] std::vector<std::string> words_of(const char* file) const;
  [[nodiscard]] std::int64_t count(const char* file, std::string_view key) const;
  bool try_set(const char* file, const std::string& value) const;
  void set(const char* file, const std::string& value) const;

  std::filesystem::path path_;
};

}  // namespace allot::local
