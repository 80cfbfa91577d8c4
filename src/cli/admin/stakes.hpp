// `--dry-run` and `--force`, for the commands that can cost a run its work, and the list of what is at stake.
#pragma once

#include <string>
#include <vector>

#include "cli/framework/answers.hpp"

namespace allot::cli {

/// `--dry-run`, `--force` and `--json`.
std::vector<Flag> order_flags(
    std::string force_help = "Stop the runs in its way when they are due, whatever work they lose");

/// Adds the first two to a request.
Json with_consent(Json body, const Arguments& arguments);

/// Prints the answer's runs at stake, and what becomes of them. `to_force` says how to have them stopped.
void report_stakes(const Json& answer, const Arguments& arguments, const Zone& zone,
                   std::string_view to_force = "give it again with --force");

}  // namespace allot::cli
