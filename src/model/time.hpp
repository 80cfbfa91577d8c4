// Times and durations.
#pragma once

#include <chrono>
#include <string>

namespace allot {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

/// Later than any time, yet far enough from the type's end that a duration can be added to it.
inline constexpr Time never{Duration::max() / 4};
/// Longer than any duration.
inline constexpr Duration unlimited = never.time_since_epoch();

constexpr double in_seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }
constexpr double in_seconds(Time time) { return in_seconds(time.time_since_epoch()); }

/// Exact, as users write it: "90s" is "1m30s", and nothing is "0s".
std::string to_string(Duration duration);

/// To the two largest units, for people to read: "3h20m".
std::string roughly(Duration duration);

}  // namespace allot
