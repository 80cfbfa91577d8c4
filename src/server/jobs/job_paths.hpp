// A job's checkpoint folder and output file. As in Slurm, %j in one is the job's id, %A its array's, %a its index in
// that, and %% a percent sign.
#pragma once

#include <string>
#include <string_view>

#include "model/job.hpp"
#include "model/job_command.hpp"

namespace allot::server {

/// Throws BadInput.
std::string parse_job_path(std::string_view text);

/// Whether it differs between the jobs of an array.
bool is_for_one_job(const std::string& pattern);

/// Filled in, and taken from the command's directory. Empty if the pattern is.
std::string path_for(const Job& job, const JobCommand& command, const std::string& pattern);

}  // namespace allot::server
