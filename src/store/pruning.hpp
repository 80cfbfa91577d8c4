// Finds what is old, and deletes it. `server::Pruner` says when.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "store/database.hpp"

namespace allot::store {

/// Enough of a job to prune it, and to go on from it in the order of the ends.
struct EndedJob {
  Time ended{Duration::min()};
  JobId id{};
  std::optional<JobId> array;

  /// Names the job or its array, whose jobs share one command and are pruned together.
  [[nodiscard]] JobId submission() const { return array.value_or(id); }
};

class Pruning {
 public:
  explicit Pruning(Database& database) : database_{database} {}

  // The next jobs, in the order of their ends, that ended before the time.
  [[nodiscard]] std::vector<EndedJob> with_logs(const EndedJob& after, Time before, int limit) const;
  [[nodiscard]] std::vector<EndedJob> jobs(const EndedJob& after, Time before, int limit) const;

  void note_lost_log(JobId job);
  [[nodiscard]] bool has_lost_log(JobId job) const;

  /// Adds the submissions that the next unended jobs depend on, and moves `after` on. Says whether there may be more.
  bool find_dependencies(JobId& after, int limit, std::set<JobId>& submissions) const;
  /// Whether all its jobs ended before the time, have lost their logs, and are in the totals.
  [[nodiscard]] bool is_settled(JobId submission, Time before) const;
  /// Deletes its jobs, their runs and their command. Returns the jobs.
  std::vector<JobId> remove(JobId submission);

  /// Deletes the oldest events from before the time that no webhook waits for. Returns how many.
  std::int64_t remove_events(Time before, int limit);

 private:
  Database& database_;
};

}  // namespace allot::store
