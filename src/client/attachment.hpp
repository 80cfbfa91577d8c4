// Attaches a terminal to a running job, for `allot run` and `allot attach`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/client.hpp"
#include "model/job_command.hpp"

namespace allot::client {

/// The size of this process's terminal, if both its input and its output are one.
std::optional<TerminalSize> own_terminal();

enum class Parting : std::uint8_t {
  job_ended,
  detached,  ///< By Ctrl-], a hang-up or SIGTERM. The job goes on.
};

enum class Screen : std::uint8_t { standard_output, standard_error };

/// Joins this process's input and output to a job's, showing its output from `offset`. SIGINT cancels the job; while
/// the job has this terminal, Ctrl-C is a key like any other, and goes to the job.
Parting attach(Client& client, const std::string& job, Input input, std::int64_t offset, Screen output);

}  // namespace allot::client
