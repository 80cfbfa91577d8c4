// The ids of jobs and runs.
#pragma once

#include <cstdint>

namespace allot {

/// Given by whoever submits to the engine, in order of arrival. It breaks every tie.
enum class JobId : std::int64_t {};

/// Given by the engine, and never used twice.
enum class RunId : std::int64_t {};

constexpr std::int64_t number(JobId id) { return static_cast<std::int64_t>(id); }
constexpr std::int64_t number(RunId id) { return static_cast<std::int64_t>(id); }

}  // namespace allot
