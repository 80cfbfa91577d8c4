#include "model/calendar.hpp"

#include <gtest/gtest.h>

#include "model/reservations.hpp"

namespace allot {
namespace {

using namespace std::chrono;

constexpr std::bitset<7> friday{0b001'0000};
constexpr std::bitset<7> saturday{0b010'0000};
constexpr std::bitset<7> sunday{0b100'0000};

// In 2027 Berlin's clocks go forward on 28 March and back on 31 October, both Sundays.
Zone berlin() { return Zone::named("Europe/Berlin").value(); }
Time utc(year_month_day date, Duration clock = {}) { return sys_days{date} + clock; }

TEST(Zone, MeansTheSameOnEveryMachine) {
  EXPECT_EQ(Zone{}.name(), "UTC");
  EXPECT_EQ(berlin().name(), "Europe/Berlin");
  for (const char* name : {"", "Mars/Olympus", "localtime", "/etc/localtime", "../zoneinfo/UTC"}) {
    EXPECT_FALSE(Zone::named(name)) << name;
  }
}

TEST(Zone, KeepsDaylightSavingIn2040) {
  EXPECT_EQ(berlin().format(utc(2040y / 1 / 15, 12h)), "2040-01-15 13:00");
  EXPECT_EQ(berlin().format(utc(2040y / 7 / 15, 12h + 30s)), "2040-07-15 14:00:30");
  EXPECT_EQ(berlin().next_shift(utc(2040y / 1 / 1)), utc(2040y / 3 / 25, 1h));
  EXPECT_EQ(Zone{}.next_shift(utc(2040y / 1 / 1)), never);
}

TEST(Zone, TakesASkippedTimeAtTheJumpAndARepeatedOneFirst) {
  EXPECT_EQ(berlin().instant(local_days{2027y / 3 / 28} + 2h + 30min), utc(2027y / 3 / 28, 1h));
  EXPECT_EQ(berlin().instant(local_days{2027y / 10 / 31} + 2h + 30min), utc(2027y / 10 / 31, 30min));
}

TEST(Window, HoldsItsStartButNotItsEnd) {
  const Window window{.from = Time{1h}, .until = Time{2h}};
  EXPECT_FALSE(window.contains(Time{1h - 1ms}, {}));
  EXPECT_TRUE(window.contains(Time{1h}, {}));
  EXPECT_FALSE(window.contains(Time{2h}, {}));
  EXPECT_EQ(window.next_change(Time{}, {}), Time{1h});
  EXPECT_EQ(window.next_change(Time{1h}, {}), Time{2h});
  EXPECT_EQ(window.next_change(Time{2h}, {}), never);
  EXPECT_EQ(Window{}.next_change(Time{}, {}), never);
}

TEST(Window, AcrossMidnightBelongsToTheDayOnWhichItOpens) {
  const Window friday_night{.days = friday, .opens = 22h, .closes = 6h};
  EXPECT_FALSE(friday_night.contains(utc(2027y / 3 / 5, 3h), {}));
  EXPECT_TRUE(friday_night.contains(utc(2027y / 3 / 5, 22h), {}));
  EXPECT_TRUE(friday_night.contains(utc(2027y / 3 / 6, 3h), {}));
  EXPECT_FALSE(friday_night.contains(utc(2027y / 3 / 6, 23h), {}));
  EXPECT_EQ(friday_night.next_change(utc(2027y / 3 / 5, 22h), {}), utc(2027y / 3 / 6, 6h));
  EXPECT_EQ(friday_night.next_change(utc(2027y / 3 / 6, 6h), {}), utc(2027y / 3 / 12, 22h));
}

TEST(Window, FollowsTheWallClockAcrossDaylightSaving) {
  const Window night{.opens = 22h, .closes = 6h};
  const Time spring = utc(2027y / 3 / 27, 21h);
  const Time autumn = utc(2027y / 10 / 30, 20h);
  EXPECT_EQ(night.next_change(spring, berlin()), spring + 7h);
  EXPECT_EQ(night.next_change(autumn, berlin()), autumn + 9h);
}

TEST(Window, DoesNotOpenInAnHourThatIsSkipped) {
  const Window window{.days = sunday, .opens = 2h, .closes = 3h};
  EXPECT_EQ(window.next_change(utc(2027y / 3 / 27), berlin()), utc(2027y / 4 / 4, 0h));
}

TEST(Window, SharesAnInstantOnlyWhereBothAreOpen) {
  const Window friday_night{.days = friday, .opens = 22h, .closes = 6h};
  EXPECT_TRUE(shared_instant(friday_night, {.days = saturday, .opens = 5h, .closes = 9h}, berlin()));
  EXPECT_FALSE(shared_instant(friday_night, {.days = saturday, .opens = 6h, .closes = 9h}, berlin()));
  EXPECT_FALSE(shared_instant({.until = Time{1h}}, {.from = Time{1h}}, {}));
  EXPECT_EQ(shared_instant(friday_night, {.from = utc(2040y / 7 / 1)}, berlin()), utc(2040y / 7 / 6, 20h));
}

TEST(Period, BeginsAtMidnightInTheZone) {
  const Time time = utc(2027y / 3 / 28, 12h);
  const auto around = [&](Period period) { return period_around(time, period, berlin()); };
  EXPECT_EQ(around(Period::day), (Span{utc(2027y / 3 / 27, 23h), utc(2027y / 3 / 28, 22h)}));
  EXPECT_EQ(around(Period::week), (Span{utc(2027y / 3 / 21, 23h), utc(2027y / 3 / 28, 22h)}));
  EXPECT_EQ(around(Period::month), (Span{utc(2027y / 2 / 28, 23h), utc(2027y / 3 / 31, 22h)}));
  EXPECT_EQ(around(Period::quarter), (Span{utc(2026y / 12 / 31, 23h), utc(2027y / 3 / 31, 22h)}));
}

TEST(Period, RunsIntoTheNextYearAndThroughALeapDay) {
  EXPECT_EQ(period_around(utc(2039y / 12 / 31), Period::quarter, {}), (Span{utc(2039y / 10 / 1), utc(2040y / 1 / 1)}));
  EXPECT_EQ(period_around(utc(2040y / 2 / 29), Period::month, {}), (Span{utc(2040y / 2 / 1), utc(2040y / 3 / 1)}));
}

}  // namespace
}  // namespace allot
