// The stored forms of jobs, runs, policies and orders.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/exception.hpp"
#include "model/policy.hpp"
#include "model/run.hpp"

namespace allot {

/// The jobs of an array share one stored command.
enum class CommandId : std::int64_t {};

/// A job, and what has become of it.
struct JobRecord {
  Job job;
  CommandId command{};
  int retries = 0;
  int retries_used = 0;
  JobState state = JobState::waiting;
  std::optional<Time> ended;
  std::optional<int> exit_code;
  std::string message;  ///< Why it ended, if that was not its command's doing.
  std::string account;  ///< The Unix user that it runs as, if that is not its submitter.
  std::string mail;     ///< Where its submitter asked to be warned.
  std::string held_by;  ///< Who put it on hold, if that was not its submitter, who then may not release it.
  std::string outside;  ///< What its cluster's manager calls it, if it was submitted there.

  friend bool operator==(const JobRecord&, const JobRecord&) = default;
};

/// By which a submission that is sent again is known.
struct IdempotencyKey {
  std::string user;
  std::string key;
  std::string digest;  ///< Of what was asked for.
};

struct EarlierSubmission {
  JobId job{};
  bool same = false;  ///< Whether it asked for the same.
};

struct RunRecord {
  Run run;
  std::optional<int> exit_code;
};

struct PolicyVersion {
  int version = 0;
  Time applied;
  std::string user;
  std::string source;  ///< The file's name, or the version that was rolled back to.
  std::string text;
};

/// What administrators have ordered at run time. It outlasts changes of policy.
struct Orders {
  std::vector<Outage> outages;
  std::vector<Reservation> reservations;
  std::vector<TopUp> top_ups;
  std::vector<Exception> exceptions;
};

}  // namespace allot
