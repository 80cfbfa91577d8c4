// Which jobs wait for which to finish. The earlier job need not be known yet.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/ids.hpp"

namespace allot::engine {

class Dependencies {
 public:
  void add(JobId job, const std::vector<JobId>& after);

  [[nodiscard]] bool is_empty() const { return unfinished_.empty(); }
  [[nodiscard]] std::vector<JobId> unfinished(JobId job) const;

  /// Returns the jobs that now wait for none.
  std::vector<JobId> finish(JobId job);
  /// For a job that ended otherwise. Returns, and forgets, all that depended on it, directly or not.
  std::vector<JobId> fail(JobId job);
  /// The job no longer depends on any.
  void waive(JobId job) { unfinished_.erase(job); }

 private:
  std::map<JobId, std::set<JobId>> unfinished_;
  std::map<JobId, std::vector<JobId>> dependents_;  ///< May name jobs that have been forgotten.
};

}  // namespace allot::engine
