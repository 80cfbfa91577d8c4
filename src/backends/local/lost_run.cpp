#include "backends/local/lost_run.hpp"

#include <algorithm>

#include <unistd.h>

#include "backends/local/processes.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

/// Says whether there was anything.
bool kill_what_is_left(const RunFolder& folder, const Assignment& assignment) {
  if (const std::optional<Cgroup>& cgroup = assignment.cgroup) {
    const bool is_populated = cgroup->is_populated();
    if (is_populated) cgroup->kill();
    return is_populated;
  }
  const std::string mark = "ALLOT_DONE=" + folder.done(assignment).string();
  if (assignment.account.empty()) return kill_processes_with(mark, ::getuid());
  const std::optional<os::Account> account = os::account_named(assignment.account);
  return account && kill_processes_with(mark, account->id);
}

Time last_sign_of_life(const RunFolder& folder) {
  if (const std::optional<Moment> sign = folder.last_sign_of_life()) return sign->time();
  // It was lost before its first sign, or a loss of power took the sign.
  std::error_code no_claim;
  const auto claimed = last_write_time(folder.claim_file(), no_claim);
  if (no_claim) return os::now();
  return std::min(os::now(), std::chrono::floor<Duration>(std::chrono::file_clock::to_sys(claimed)));
}

}  // namespace

std::optional<RunEnd> end_lost_run(const RunFolder& folder, const std::optional<Moment>& seen_alive) {
  const Assignment assignment = folder.assignment().value_or(Assignment{});
  if (kill_what_is_left(folder, assignment)) return std::nullopt;
  const Time sign = last_sign_of_life(folder);
  return RunEnd{.time = seen_alive ? std::max(sign, seen_alive->time()) : sign, .done = folder.is_done(assignment)};
}

}  // namespace allot::local
