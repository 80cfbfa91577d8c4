#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/scheduler.hpp"

namespace allot::server {

struct PolicyFile {
  std::string name;
  std::string text;
};

/// Sees that the store holds the policy to start with: `file` if it has changed since the last start, else the stored
/// one, else one team for everyone. So a restart does not undo `allot policy apply`. Throws BadInput.
void settle_startup_policy(Store& store, const Cluster& cluster, const std::optional<PolicyFile>& file,
                           const std::string& user, Time now);

/// What a policy would change, if no job came or ended meanwhile.
struct PolicyReview {
  bool same_text = false;
  std::vector<std::string> changes;
  std::vector<std::string> warnings;
  std::vector<Run> stops;       ///< Runs that would be stopped, and would not have been, or not so soon.
  std::vector<Run> demotions;   ///< Runs that would become best-effort now.
  std::vector<Run> starts;      ///< Runs that would start now.
  std::vector<JobId> stranded;  ///< Waiting jobs that no node could take any more.
};

/// Throws BadInput if the policy would be refused.
PolicyReview review_policy(Scheduler& scheduler, const PolicyFile& file);

/// Puts a reviewed policy in force, as a new version.
void apply_policy(Scheduler& scheduler, const PolicyFile& file, const std::string& user);

}  // namespace allot::server
