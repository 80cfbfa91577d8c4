// Reads one row of sacct.
#pragma once

#include <string>
#include <vector>

#include "slurm_output/sacct.hpp"

namespace allot::slurm {

struct RowOfSacct {
  SacctRecord record;
  std::vector<std::string_view> losses;  ///< What its narrow fields have cost, for the tally of adapted jobs.
  bool has_cut_id = false;
};

bool is_step(const Listing& listing, const Listing::Row& row);

/// Throws BadInput, with the column but without the place.
RowOfSacct read_row(const Listing& listing, const Listing::Row& row, const Zone& zone);

}  // namespace allot::slurm
