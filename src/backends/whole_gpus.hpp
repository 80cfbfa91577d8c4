// The refusal of a part of a GPU, by a back end that cannot keep a job to it.
#pragma once

#include <string_view>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "model/job.hpp"

namespace allot {

/// `where` is such as "on Slurm".
inline void require_whole_gpus(const JobRequest& request, std::string_view where) {
  if (request.resources.gpus.is_whole()) return;
  throw BadInput{fmt::format("{}, allot cannot share a GPU between jobs; ask for --gpus 1 instead of {}", where,
                             to_string(request.resources.gpus))};
}

}  // namespace allot
