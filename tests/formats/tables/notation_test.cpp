#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/needs_file.hpp"
#include "formats/notation/plain_cells.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using testing::HasSubstr;

/// The first cell below the header, or why it is refused.
std::string first_of(std::string (PlainCells::*get)(std::size_t), std::string_view rows, const Notation& said = {}) {
  const std::string text = fmt::format("a;b\n{}", rows);
  CsvReader csv{text, "file", std::to_array<std::string_view>({"a", "b"})};
  PlainCells cells{csv, said};
  csv.next();
  try {
    return (cells.*get)(0);
  } catch (const BadInput& mistake) {
    return mistake.what();
  }
}

std::string time_of(std::string_view rows, std::optional<DateNotation> dates = {}) {
  return first_of(&PlainCells::time, rows, {.dates = dates});
}

std::string number_of(std::string_view rows, std::optional<DecimalMark> decimal = {}) {
  return first_of(&PlainCells::number, rows, {.decimal = decimal});
}

TEST(Notation, OfDatesIsSaidOrShownButNeverGuessed) {
  EXPECT_EQ(time_of("03/04/2027"),
            "'03/04/2027' may mean 2027-04-03 or 2027-03-04; say which with --dates day-first or --dates month-first");
  EXPECT_EQ(time_of("03/04/2027", DateNotation::day_first), "2027-04-03");
  EXPECT_EQ(time_of("03-04-2027", DateNotation::month_first), "2027-03-04");
  EXPECT_EQ(time_of("03/04/2027\n;13/04/2027"), "2027-04-03");
  EXPECT_EQ(time_of("03/04/2027\n04/13/2027"), "2027-03-04");
  EXPECT_EQ(time_of("04/04/2027"), "2027-04-04");
  for (const char* other : {"13/04/2027;04/13/2027", "13.04.2027", "13/04/27", "\"never closed"}) {
    EXPECT_THAT(time_of(fmt::format("03/04/2027\n{}", other)), HasSubstr("say which")) << other;
  }
  EXPECT_THAT(time_of("27/03/04"), HasSubstr("a year of two digits"));
  EXPECT_EQ(time_of("13/04/2027", DateNotation::month_first), "'13/04/2027' does not fit --dates month-first");
  EXPECT_THAT(time_of("1804150800", DateNotation::day_numbers), HasSubstr("is no day number"));
}

TEST(Notation, OfTwelveHoursBeginsAtTwelve) {
  EXPECT_EQ(time_of("2027-03-04 12:15 AM"), "2027-03-04 0:15");
  EXPECT_EQ(time_of("4 Mar 2027 12:15 PM"), "2027-03-04 12:15");
  EXPECT_EQ(time_of("4 Mar 2027 13:15 PM"), "4 Mar 2027 13:15 PM");
}

TEST(Notation, OfNumbersIsSaidOrShownByTheirColumn) {
  EXPECT_EQ(number_of("1,234;0,5"),
            "'1,234' may mean 1234 or 1.234; say which with --decimal point or --decimal comma");
  EXPECT_EQ(number_of("1,234", DecimalMark::comma), "1.234");
  EXPECT_EQ(number_of("1,234", DecimalMark::point), "1234");
  EXPECT_EQ(number_of("1.234\n0,5"), "1234");
  EXPECT_EQ(number_of("1.234\n0.5"), "1.234");
  EXPECT_THAT(number_of("1.234\n0.5\n0,5"), HasSubstr("say which"));
  EXPECT_EQ(number_of("0.5", DecimalMark::comma), "'0.5' does not fit --decimal comma");
}

TEST(Notation, OfDurationsMustBeSaid) {
  EXPECT_EQ(
      first_of(&PlainCells::duration, "30:15"),
      "'30:15' may mean 30h15m or 30m15s; say which with --durations hours-minutes or --durations minutes-seconds");
}

TEST(Notation, ADayNumberIsNoDeadlineIn1970) {
  const auto verdict = [](Time now) {
    return refusal_of([&] { return parse_needs("project,gpu_hours,deadline\np,1,46450", "file", {.now = now}); });
  };
  EXPECT_THAT(verdict(std::chrono::sys_days{std::chrono::year{2027} / 1 / 1}), HasSubstr("--dates day-numbers"));
  EXPECT_EQ(verdict(Time{}), "accepted");
}

}  // namespace
}  // namespace allot
