// Who gains and who loses between two trials.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "review/range.hpp"

namespace allot::review {

/// A difference counts when it is beyond both. For GPU time, `time` is that of one GPU.
struct Margin {
  int percent = 10;
  Duration time = std::chrono::minutes{1};

  [[nodiscard]] bool is_exceeded(Duration difference, Duration of) const {
    return difference > time && in_seconds(difference) > in_seconds(of) * percent / 100;
  }
  /// Whether a rise stands out: from chance, and beyond the margin.
  [[nodiscard]] bool shows_rise(const Range<Duration>& from, const Range<Duration>& to) const {
    return to.lies_above(from) && is_exceeded(to.median - from.median, from.median);
  }
};

/// How a team is worse off, in words: "its mean delay goes from 2m to 9m", which are medians. Nothing if no such
/// change stands out.
std::optional<std::string> harm(const Fates& before, const Fates& after, const Margin& margin);

enum class Verdict : std::uint8_t { same, gains, loses, mixed };

struct TeamVerdict {
  std::string team;
  Fates before;
  Fates after;
  Verdict verdict = Verdict::same;
  std::optional<std::string> harm;
};

/// Of all jobs, if the team is empty.
TeamVerdict verdict_on(const std::string& team, const Trial& before, const Trial& after, const Margin& margin);
/// For each team of either trial, by path.
std::vector<TeamVerdict> verdicts(const Trial& before, const Trial& after, const Margin& margin);

/// How well a replay agrees with what really happened.
struct Fidelity {
  std::int64_t started = 0;  ///< Jobs of the period that really started.
  std::int64_t on_time = 0;  ///< Of those, the ones whose wait the replay has within the margin.
  Fate real;
  bool is_close = false;  ///< Whether the replay cuts no job short, and has the mean delay within the margin.
};

Fidelity fidelity(const Trial& real, const Trial& replayed, const Margin& margin);

}  // namespace allot::review

template <>
inline constexpr auto allot::names<allot::review::Verdict> =
    std::to_array<std::string_view>({"same", "gains", "loses", "mixed"});
