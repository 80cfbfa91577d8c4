// The command line by which a job was submitted, for the flags that none of Slurm's fields shows.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/slurm/settings.hpp"
#include "backends/slurm/squeue_row.hpp"

namespace allot::slurm {

/// sbatch's own arguments, without their quotes, for a job that allot has pinned. Empty if they cannot be known, and
/// nothing if they can be in a moment. Throws Away.
std::optional<Words> sbatch_arguments_of(const SqueueRow& row, const Commands& slurm, const Settings& settings);

/// Those before the script.
Words sbatch_arguments_in(std::string_view line, std::string_view script);
/// Those of the #SBATCH lines that count.
Words sbatch_arguments_in_script(std::string_view script);
/// Its last, or nothing.
std::string value_of(std::string_view option, const Words& arguments);

/// From slurmctld's file `job_state`, for a job whose input is /dev/null. Up to 25.05, a job's record there has its
/// AdminComment, and later its files of errors, input and output and its submit line, each after its length. Nothing
/// unless exactly one job has that comment.
std::optional<std::string> submit_line_in_state(std::string_view state, std::string_view admin_comment);

}  // namespace allot::slurm
