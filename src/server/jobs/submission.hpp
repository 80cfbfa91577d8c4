// This folder has what users do with their jobs: naming, submitting and controlling them. This submits a job or an
// array.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "server/auth/identity.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {

inline constexpr int max_array_size = 10'000;
inline constexpr int max_retries = 1000;
/// The jobs of one submission times the jobs that each waits for.
inline constexpr std::size_t max_dependencies = 1'000'000;

struct ArrayShape {
  std::vector<int> indexes;
  std::optional<int> max_running;
};

/// "0-9", "1,3,5", "0-100:10", each perhaps with a cap on how many run at once: "0-9%2". Throws BadInput.
ArrayShape parse_array(std::string_view text);

struct Submission {
  JobRequest request;  ///< Without a team, the caller's only one is meant.
  JobCommand command;
  int retries = 0;
  bool on_hold = false;
  std::optional<ArrayShape> array;
  std::string account;  ///< That it runs as.
  std::string mail;
};

/// Throws BadInput, in words for its owner, if the engine refuses it.
Job admit_job(const Engine& engine, JobId id, JobRequest request, Authority authority, Time now);

/// Stores the job, or the jobs of an array, and returns the first one's id. Throws if it is refused. A large array
/// leaves the scheduler a backlog.
JobId submit(Scheduler& scheduler, const Submission& submission, const Caller& caller, const AccessRules& rules);

/// A copy of the engine that has been given a submission, and has yet to decide.
struct Trial {
  Job job;
  Engine engine;
};

Trial try_out(Scheduler& scheduler, const Submission& submission, const Caller& caller);

}  // namespace allot::server
