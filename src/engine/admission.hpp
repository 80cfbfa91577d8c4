// Admission: whether a job is allowed at all, and which of the policy's defaults it gets.
#pragma once

#include <optional>
#include <variant>

#include "engine/state/state.hpp"

namespace allot::engine {

std::variant<Job, Refusal> admit(const State& state, JobId id, JobRequest request, Time now, Authority authority);

/// A priority above the team's `max_priority` is for its managers.
std::optional<Refusal> check_priority(const Layout& layout, const JobRequest& request, Authority authority);

}  // namespace allot::engine
