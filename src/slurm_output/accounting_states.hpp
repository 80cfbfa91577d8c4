// The states of jobs in Slurm's accounts.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace allot::slurm {

/// Of releases up to 26.05.
bool is_accounted_state(std::string_view state);

/// Whether a run in that state is over.
bool is_state_of_ended_run(std::string_view state);

/// Whether the job has another run after one in that state, or may have.
bool leads_to_another_run(std::string_view state);

/// The one that sacct prints, of the base and the flags that its JSON lists. A word that is not known goes first.
std::string printed_state(std::span<const std::string> words);

/// The state that a narrow field cut to `start`, or `start` if that is not clear.
std::string completed_state(std::string start);

}  // namespace allot::slurm
