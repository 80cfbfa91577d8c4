// Cells whose meaning depends on the country or the program that wrote them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace allot {

/// A cell under each of two notations, in the order of their enumeration, respelled for the parsers of values.hpp.
/// There is none where it is no such value in that notation.
using Readings = std::array<std::optional<std::string>, 2>;

/// Without the no-break spaces that spreadsheets put inside numbers and times.
std::string with_plain_spaces(std::string_view text);

/// "1,234.5", "1.234,5" or "1 234,5", by DecimalMark.
Readings number_readings(std::string_view cell);

/// "30:00", by DurationNotation.
Readings duration_readings(std::string_view cell);

struct TimeReadings {
  Readings by_order;  ///< Day first, and month first.
  bool has_dots = false;
  bool may_lead_with_year = false;  ///< "03/04/27".
};

/// "03/04/2027", "4 Mar 2027" or "Mar 4, 2027", perhaps with a clock, and that perhaps with AM or PM.
TimeReadings time_readings(std::string_view cell);

/// A spreadsheet that has lost a column's format saves dates as days since 1900, which are valid as seconds too.
bool may_be_a_day_number(Time time);

/// The date and clock of a spreadsheet's "46450.375". Other text comes back as it is. Throws BadInput for a number
/// that is no such day.
std::string from_day_number(std::string_view text);

/// The one of the `known` columns that a header's name means, as "minruntime" does "min_runtime". Else the name itself.
std::string column_meant(std::string name, std::span<const std::string_view> known);

}  // namespace allot
