// What waiting jobs need of other jobs and of the clock, in one state of the queue.
//
// Slurm looks at a held job's dependencies only once a minute, and at its array's limit not at all. It still has the
// last word: a job that is released too early does not start.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "backends/slurm/job_table.hpp"

namespace allot::slurm {

class Readiness {
 public:
  /// `is_starting` tells the jobs that allot has begun to release.
  Readiness(const JobTable& queue, std::function<bool(const std::string&)> is_starting, Time now);

  /// Whether the answer can change while the job's own row does not.
  [[nodiscard]] bool is_conditional(const SqueueRow& row) const;
  /// To follow "it waits for". Empty if it is ready.
  std::string waits_for(const std::string& id, const SqueueRow& row);

  /// Until when the answers given hold, if the queue stays as it is.
  [[nodiscard]] Time holds_until() const { return holds_until_; }
  /// Whether it has, and if not, remembers to look again.
  bool has_come(Time time);

 private:
  std::string dependency_of(const std::string& id, const SqueueRow& row);
  std::string condition(const std::string& text, const std::string& id, const SqueueRow& row);
  std::string wait_on(const std::string& kind, const std::string& target, Duration delay);
  bool has_namesake_ahead(const SqueueRow& row);
  const std::set<int>* tasks_with_a_turn(const SqueueRow& row);

  const JobTable& queue_;
  std::function<bool(const std::string&)> is_starting_;
  Time now_;
  Time holds_until_ = never;
  std::map<std::string, std::string> conditions_;
  std::map<std::int64_t, std::optional<std::set<int>>> turns_;
  /// By user and name: the lowest number that waits, or 0 if one runs.
  std::optional<std::map<std::pair<std::string, std::string>, std::int64_t>> first_namesakes_;
};

}  // namespace allot::slurm
