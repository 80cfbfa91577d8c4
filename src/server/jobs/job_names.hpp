// A job is named by its id. A job of an array is also "12_3": the array's id, which is its first job's, and its index.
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

std::string label(const Job& job);

/// "job 3", "jobs 3, 5-9". The ids must be in order.
std::string in_ranges(const std::vector<JobId>& ids);

/// The one job of that name.
JobRecord find_job(const Store& store, std::string_view name);

/// Matches all the jobs of an array if `name` is an array's id, and otherwise is nothing.
std::optional<JobFilter> whole_array(const Store& store, std::string_view name);

/// All the jobs of an array if `name` is an array's id, and otherwise the one job.
std::vector<JobId> find_jobs(const Store& store, std::string_view name);

/// "has finished", "was cancelled", "is running".
std::string state_in_words(JobState state);

/// For a job that can never start because `dependency` did not finish.
std::string dependency_message(const JobRecord& dependency);

}  // namespace allot::server
