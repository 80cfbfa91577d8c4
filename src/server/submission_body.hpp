#pragma once

#include <string_view>
#include <vector>

#include "server/fields.hpp"
#include "server/submission.hpp"

namespace allot::server {

/// The keys of `POST /api/v1/jobs`.
std::vector<std::string_view> submission_keys();

Submission read_submission(const Fields& body, Scheduler& scheduler);

TerminalSize read_terminal_size(const Fields& body);

}  // namespace allot::server
