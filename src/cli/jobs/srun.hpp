// `allot run` on Slurm, where only srun can join a job to a terminal.
#pragma once

#include "cli/framework/answers.hpp"

namespace allot::cli {

/// Has the server check the submission, and then becomes an srun that asks for the same. It returns only the status of
/// a job named by `--after` that did not finish.
int become_srun(Client& client, Json submission, const Arguments& arguments, bool has_terminal);

}  // namespace allot::cli
