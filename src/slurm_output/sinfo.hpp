// Reads nodes from sinfo, for an import.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "slurm_output/listing.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

inline constexpr std::string_view sinfo_columns = "%N|%R|%G|%c|%m";

/// One of Slurm's nodes.
struct SinfoNode {
  std::string name;
  std::set<std::string> partitions;
  Gres gres;
  std::int64_t cpus = 0;  ///< 0 if it is not known.
  Bytes memory = 0;       ///< Likewise.
};

/// Each node once, from a table with NODELIST and GRES, or from JSON.
std::vector<SinfoNode> read_sinfo(const Source& source);

}  // namespace allot::slurm
