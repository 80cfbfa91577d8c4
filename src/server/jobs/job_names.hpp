// A job is named by its id. A job of an array is also "12_3": the array's id, which is its first job's, and its index.
// On Slurm, its id there names it too. "allot:" or "slurm:" before an id says whose it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"
#include "store/store.hpp"

namespace allot::server {

/// A request names something that does not exist.
class NotFound : public BadInput {
 public:
  using BadInput::BadInput;
};

/// It may be a job that Slurm has only just been given.
class NotSeenYet : public NotFound {
 public:
  using NotFound::NotFound;
};

class Scheduler;

/// Makes the ids of new jobs higher than any that a Slurm cluster gives, so that a bare number has one meaning.
void number_jobs_past_slurms(Store& store);

std::string label(const Job& job);

/// "job 3", "jobs 3, 5-9". The ids must be in order.
std::string in_ranges(const std::vector<JobId>& ids);

/// What a name stands for: one job, or the jobs of an array.
struct NamedSet {
  JobRecord first;
  std::optional<JobFilter> array;  ///< Matches them all, if it is an array of allot's.
  std::vector<JobId> tasks;        ///< If it is an array of Slurm's. They need not have one team.

  [[nodiscard]] std::vector<JobId> ids(const Store& store) const;
};

/// Throws BadInput if a bare number is both allot's id of one job and Slurm's of another.
NamedSet find_jobs(Scheduler& scheduler, std::string_view name);

/// The one job of that name, or the first of its array.
inline JobRecord find_job(Scheduler& scheduler, std::string_view name) { return find_jobs(scheduler, name).first; }

/// "has finished", "was cancelled", "is running".
std::string state_in_words(JobState state);

/// For a job that can never start because `dependency` did not finish.
std::string dependency_message(const JobRecord& dependency);

}  // namespace allot::server
