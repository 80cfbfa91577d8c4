// The dashboard's search of jobs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/job.hpp"
#include "store/database.hpp"

namespace allot {

/// A member that is empty rules nothing out.
struct JobSearch {
  std::optional<JobState> state;
  std::string team;  ///< With its subtree.
  std::string user;
  std::string text;             ///< The id of a job or an array, or a part of its name or its user's, in any case.
  std::optional<bool> on_hold;  ///< Either way, only waiting jobs match.
};

namespace store {

/// The ids alone, the newest first. `limit` is -1 for all.
std::vector<JobId> search_jobs(const Database& database, const JobSearch& search, std::int64_t offset = 0,
                               std::int64_t limit = -1);
std::int64_t count_jobs(const Database& database, const JobSearch& search);

}  // namespace store
}  // namespace allot
