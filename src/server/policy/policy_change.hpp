// This folder changes the rules on a running server: by a new policy (here), or by an administrator's order
// (orders.hpp).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/core/scheduler.hpp"

namespace allot::server {

struct PolicyFile {
  std::string name;
  std::string text;
};

/// Sees that the store holds the policy to start with: `file` if it has changed since the last start, else the stored
/// one, else one team for everyone. So a restart does not undo `allot policy apply`. Throws BadInput.
void settle_startup_policy(Store& store, const Cluster& cluster, const std::optional<PolicyFile>& file,
                           const std::string& user, Time now);

/// Whether it has only the team of the built-in policy, which then takes the jobs of every account and namespace.
bool is_one_team_for_everyone(const Policy& policy);

struct PolicyReview {
  bool same_text = false;
  std::vector<std::string> changes;
  std::vector<std::string> warnings;
};

/// Throws BadInput if the policy, which is the file's, would be refused.
PolicyReview review_policy(Scheduler& scheduler, const PolicyFile& file, const Policy& policy);

/// For the audit.
std::string applied_in_words(const PolicyFile& file, int version, const std::vector<std::string>& changes);

/// Puts a reviewed policy in force, as a new version.
void apply_policy(Scheduler& scheduler, const PolicyFile& file, const std::string& user, const Stakes& forced = {});

}  // namespace allot::server
