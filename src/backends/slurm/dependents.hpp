// A job that exits on its --signal has ended in Slurm's eyes until allot requeues it, which would start or doom the
// jobs that depend on it. So meanwhile each such condition is parked: it becomes "a year after that job's start", which
// is neither met nor failed. The minutes beyond the year say what it was, so it can be put back without the server.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "backends/slurm/squeue_row.hpp"

namespace allot::slurm {

/// The dependent's conditions, for `scontrol update`, with those on `stopping` parked. Nothing if it has none on it.
std::optional<std::string> parked_dependency(const SqueueRow& dependent, const SqueueRow& stopping);

bool has_parked_dependency(const SqueueRow& row);
/// Likewise with them put back, but for those on a job or array that `is_stopping`. Nothing if that changes none.
std::optional<std::string> restored_dependency(const SqueueRow& dependent,
                                               const std::function<bool(std::int64_t)>& is_stopping);

}  // namespace allot::slurm
