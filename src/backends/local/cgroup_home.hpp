// The cgroup below which each run gets its own, and what those can enforce on this machine.
//
// The kernel limits CPUs and memory only below a cgroup that has no process of its own. Arranging that in the server's
// cgroup would keep systemd from starting the service there again while runs live, so the settings of that one are
// never changed. A cgroup that is *given* to allot is rearranged: its processes move to a leaf beside the runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/local/cgroup.hpp"

namespace allot::local {

class CgroupHome {
 public:
  /// None: nothing is enforced.
  CgroupHome() = default;

  /// The one that `ALLOT_CGROUP` gives, or else this process's own. Finding it changes nothing.
  static CgroupHome find();
  /// Makes a given one ready for runs, and tries a cgroup there to learn what works.
  [[nodiscard]] CgroupHome prepared() const;
  /// Only learns what works, or would once it is prepared.
  [[nodiscard]] CgroupHome examined() const;

  [[nodiscard]] const std::optional<Cgroup>& cgroup() const { return cgroup_; }
  /// Where supervisors move to, so that they leave the server's service. Only in a given one.
  [[nodiscard]] std::optional<Cgroup> for_supervisors() const;
  /// As much of what is wanted as can be enforced.
  [[nodiscard]] Confines enforceable(Confines wanted) const;
  /// What cannot be, each as "what: why; the remedy".
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  void rearrange() const;
  void try_out();

  std::optional<Cgroup> cgroup_;
  bool is_given_ = false;
  std::string why_none_ = "no cgroup of version 2 is mounted";
  std::string why_no_filter_;
  bool limits_cpus_ = false;
  bool limits_memory_ = false;
};

/// The folder of a process's cgroup of version 2, from the texts of its `cgroup` and `mountinfo` in /proc.
std::optional<std::filesystem::path> cgroup_folder(std::string_view membership, std::string_view mounts);

}  // namespace allot::local
