// A restore or a repair sets a state folder back to an earlier time, and nobody knows what has happened since.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace allot::server {

struct Recovery {
  Time time;                ///< To which it was set back.
  std::vector<JobId> lost;  ///< Whose runs were open, and are gone. The next server ends those at that time.
  std::vector<JobId> held;
  std::vector<JobId> cancelled;  ///< By the next server, since they depend on a job that was being ended for good.
  std::int64_t revoked_tokens = 0;
};

/// The runs of allot's own jobs that were open at that time, and are gone. A server starts any open run that its back
/// end does not know, but these it takes for lost, as after a loss of power.
struct LostRuns {
  Time since;  ///< By the system's clock.
  std::set<RunId> runs;

  static LostRuns read(const std::filesystem::path& state);
  void write(const std::filesystem::path& state) const;
};

/// Within a transaction. Holds the jobs that may have run since, and ends the tokens and sessions, which may have been
/// revoked since. `cause` completes "it may have run already: ".
Recovery settle_recovery(Store& store, Time time, const std::string& cause);

/// Records in the audit what the user of this process has done, by a command that needs no server.
void audit_command(Store& store, const char* action, const std::string& text);

/// Its `cause`, if a recovery cut that run short.
std::optional<std::string> recovery_that_ended(const Store& store, RunId run);

/// At a server's start. After a recovery, it passes over all ids that may have been given out since.
void skip_forgotten_ids(Store& store, Time now);

}  // namespace allot::server
