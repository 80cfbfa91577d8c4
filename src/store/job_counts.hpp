// What can be said of all jobs at a cost that does not grow with the history.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/job.hpp"
#include "store/database.hpp"

namespace allot::store {

/// The waits that are longer than those of the bucket before.
struct WaitBucket {
  std::optional<Duration> at_most;  ///< Nothing for the last.
  std::int64_t count = 0;
  Duration total{};
};

class JobCounts {
 public:
  explicit JobCounts(const Database& database) : database_{database} {}

  /// Jobs that were pruned still count.
  [[nodiscard]] std::map<JobState, std::int64_t> by_state() const;
  [[nodiscard]] std::map<JobState, std::int64_t> by_state(JobId array) const;
  /// From submission to first start; shortest first.
  [[nodiscard]] std::vector<WaitBucket> waits() const;

  [[nodiscard]] bool array_has_ended(JobId array) const;
  /// Whether the array has ended, and no later event tells of the end of one of its jobs.
  [[nodiscard]] bool array_ended_with(JobId array, std::int64_t event) const;

 private:
  const Database& database_;
};

}  // namespace allot::store
