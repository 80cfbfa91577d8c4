// Words the refusal of a job that fits on no nodes.
#pragma once

#include <string>

#include "engine/state/layout.hpp"

namespace allot::engine {

/// For a request that does not fit on the empty cluster: which of its demands is to blame.
std::string why_no_shape(const Layout& layout, const JobRequest& request);

}  // namespace allot::engine
