// A run whose supervisor is gone without a word: it was killed, or the machine restarted. Process ids may have been
// reused since, so none is kept. Its processes are known by their cgroup or, without one, by their environment.
#pragma once

#include <optional>

#include "backends/local/run_folder.hpp"

namespace allot::local {

/// Kills what is left of it. The run has ended only once there is nothing left that could use a GPU: at its last sign
/// of life, or when the caller last saw it alive if that is later.
std::optional<RunEnd> end_lost_run(const RunFolder& folder, const std::optional<Moment>& seen_alive);

}  // namespace allot::local
