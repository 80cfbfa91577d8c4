// Finds the jobs that could never start.
#pragma once

#include <optional>
#include <string>

#include "engine/placement/catalogue.hpp"

namespace allot::engine {

/// Why a job could never start, even with the cluster to itself.
std::optional<std::string> why_never(const Layout& layout, const Job& job, const Choices& choices);

}  // namespace allot::engine
