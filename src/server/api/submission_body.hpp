// Reads the body of a job's submission.
#pragma once

#include <string_view>
#include <vector>

#include "server/api/fields.hpp"
#include "server/jobs/submission.hpp"

namespace allot::server {

/// The keys of `POST /api/v1/jobs`.
std::vector<std::string_view> submission_keys();

/// `account` is the Unix user that the job will run as, whose home and environment are the defaults.
Submission read_submission(const Fields& body, Scheduler& scheduler, const std::string& account);

TerminalSize read_terminal_size(const Fields& body);

}  // namespace allot::server
