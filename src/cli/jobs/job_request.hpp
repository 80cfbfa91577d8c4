// The flags of `allot submit` and `allot run`, made from formats/job_fields.cpp, and the request that they send.
#pragma once

#include <vector>

#include "cli/framework/answers.hpp"

namespace allot::cli {

std::vector<Option> job_options();

/// The body of a submission: those options, the command, and this process's directory and environment.
Json submission_of(const Arguments& arguments);
/// Once, even if the server is killed before it answers. Returns the job.
Json send_submission(Client& client, const Json& body, const Arguments& arguments);

/// On standard error, unless the job has ended.
void say_what_a_stop_costs(const Json& job);
/// On standard error, if the job waits.
void say_why_it_waits(Client& client, const Json& job);

}  // namespace allot::cli
