// Reads the CSV of jobs to replay.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/notation/notation.hpp"
#include "model/calendar.hpp"
#include "model/trace.hpp"

namespace allot {

struct JobsFile {
  std::vector<TraceJob> jobs;      ///< In row order, which need not be that of `submit`; `after` may name a later row.
  std::vector<std::string> notes;  ///< What was ignored or is doubtful, for standard error.
};

/// `zone` is the policy's. Throws BadInput with the file and line. Teams and tiers are left to the engine to judge.
JobsFile parse_jobs(std::string_view text, std::string_view file, const Zone& zone, const Notation& notation = {});
JobsFile read_jobs(const std::string& path, const Zone& zone);

}  // namespace allot
