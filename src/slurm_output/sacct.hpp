// Reads past jobs from sacct.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/calendar.hpp"
#include "slurm_output/import/remarks.hpp"
#include "slurm_output/listing.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

/// All that an import uses, by names that every release since 17.11 knows.
inline constexpr std::string_view sacct_columns =
    "JobID,Cluster,User,Account,Partition,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NodeList,ReqTRES,AllocTRES,"
    "JobName";

/// A line of sacct: one run of a job, or a wait that led to none.
struct SacctRecord {
  std::string id;  ///< "7", "7_3" in an array, or "7+1" in a heterogeneous job.
  std::string name;
  std::string cluster;
  std::string user;
  std::string account;  ///< In lower case. Without that column, the user; with neither, "default".
  std::string partition;
  std::string state;  ///< In capitals, without "by 1000".
  Time submitted;
  Time eligible;  ///< From when only the scheduler kept it waiting.
  std::optional<Time> start;
  std::optional<Time> end;
  bool has_wait = true;  ///< False without a column for the submission or for the start: each then stands for both.
  std::optional<Duration> elapsed;
  std::optional<Duration> time_limit;
  std::vector<std::string> nodes;
  Tres tres;  ///< What it got or, where that is not known, what it asked for. Memory is only ever what it got.

  friend bool operator==(const SacctRecord&, const SacctRecord&) = default;
};

/// Parsable, in fixed fields, CSV or JSON, with any columns that tell when and for how long jobs ran. Times without an
/// offset are in `zone`. Steps are left out. So is a row that cannot be read, unless most are like it.
std::vector<SacctRecord> read_sacct(const Source& source, const Zone& zone, Remarks& remarks);

}  // namespace allot::slurm
