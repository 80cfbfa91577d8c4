#include "backends/local/lost_run.hpp"

#include <algorithm>

#include <unistd.h>

#include "backends/local/processes.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::local {

bool LostRun::kill_what_is_left() const {
  if (const std::optional<Cgroup>& cgroup = assignment_.cgroup) {
    const bool is_populated = cgroup->is_populated();
    if (is_populated) cgroup->kill();
    return is_populated;
  }
  const std::string mark = "ALLOT_DONE=" + folder_.done(assignment_).string();
  if (assignment_.account.empty()) return kill_processes_with(mark, ::getuid());
  const std::optional<os::Account> account = os::account_named(assignment_.account);
  return account && kill_processes_with(mark, account->id);
}

RunEnd LostRun::end(const std::optional<Moment>& seen_alive) const {
  const Time sign = last_sign_of_life();
  return {.time = seen_alive ? std::max(sign, seen_alive->time()) : sign, .done = folder_.is_done(assignment_)};
}

Time LostRun::last_sign_of_life() const {
  if (const std::optional<Moment> sign = folder_.last_sign_of_life()) return sign->time();
  // It was lost before its first sign, or a loss of power took the sign.
  std::error_code no_claim;
  const auto claimed = last_write_time(folder_.claim_file(), no_claim);
  if (no_claim) return os::now();
  return std::min(os::now(), std::chrono::floor<Duration>(std::chrono::file_clock::to_sys(claimed)));
}

}  // namespace allot::local
