// A first policy, from Slurm's accounts.
#pragma once

#include <map>
#include <span>
#include <string>

#include "slurm_output/accounts.hpp"
#include "slurm_output/import/imported_jobs.hpp"

namespace allot::slurm {

struct StartingPolicy {
  std::string text;
  std::map<std::string, std::string> teams;  ///< The path of each leaf, by its account.
};

/// The accounts as teams, with their shares and limits. One that only the jobs know joins the root.
StartingPolicy starting_policy(Account root, std::span<const ImportedJob> jobs, const Zone& zone);

}  // namespace allot::slurm
