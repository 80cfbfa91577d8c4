// What the user has said of how a table is written, by the flags of the same names.
#pragma once

#include <cstdint>
#include <optional>

#include "model/names.hpp"

namespace allot {

enum class DateNotation : std::uint8_t { day_first, month_first, day_numbers };
enum class DecimalMark : std::uint8_t { point, comma };
/// Of a duration with one colon.
enum class DurationNotation : std::uint8_t { hours_minutes, minutes_seconds };

template <>
inline constexpr auto names<DateNotation> =
    std::to_array<std::string_view>({"day-first", "month-first", "day-numbers"});
template <>
inline constexpr auto names<DecimalMark> = std::to_array<std::string_view>({"point", "comma"});
template <>
inline constexpr auto names<DurationNotation> = std::to_array<std::string_view>({"hours-minutes", "minutes-seconds"});

struct Notation {
  std::optional<DateNotation> dates;
  std::optional<DecimalMark> decimal;
  std::optional<DurationNotation> durations;
};

}  // namespace allot
