// Slurm's JSON changes with each release, and its columns do not. So JSON is turned into a listing, and read as one.
#pragma once

#include "slurm_output/listing.hpp"

namespace allot::slurm {

bool is_json(const Source& source);

/// From `sacct --json` of 21.08 or later.
Source jobs_as_listing(const Source& json);
/// From `sinfo --json` or `scontrol show nodes --json`.
Source nodes_as_listing(const Source& json);

}  // namespace allot::slurm
