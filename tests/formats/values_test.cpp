#include "formats/values.hpp"

#include <gmock/gmock.h>

#include "model/refusal.hpp"

namespace allot {
namespace {

using namespace std::chrono;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Parse>
std::string refusal(const Parse& parse, std::string_view text) {
  return refusal_of([&] { return parse(text); });
}

Time in_berlin(std::string_view text) { return parse_time(text, parse_zone("Europe/Berlin")); }

TEST(Durations, ComeInManyForms) {
  for (const char* text :
       {"5400", "5400.0", "90m", "1h30m", "1h 30m", "1.5h", "90 minutes", "01:30:00", "0-01:30", " 1H30min "}) {
    EXPECT_EQ(parse_duration(text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("1-02:00:00"), 26h);
  EXPECT_EQ(parse_duration("100:00:00"), 100h);
  EXPECT_EQ(parse_duration("2w"), 14 * 24h);
  EXPECT_EQ(parse_duration("0.25"), 250ms);
  EXPECT_EQ(parse_duration("0"), 0s);
}

TEST(Durations, AreNeverGuessed) {
  for (const char* text : {"", "h", "1h30", "1x", "1M", "nan", "inf", "1e999", "1:75:00", "1,5h", "1-"}) {
    EXPECT_THAT(refusal(parse_duration, text), HasSubstr("is not a duration")) << text;
  }
  EXPECT_THAT(refusal(parse_duration, "30:00"), HasSubstr("hours and minutes, or minutes and seconds"));
  EXPECT_THAT(refusal(parse_duration, "-5m"), HasSubstr("negative"));
  EXPECT_THAT(refusal(parse_duration, "99999999999999999999d"), HasSubstr("the most is 36500d"));
}

TEST(Times, WithoutAnOffsetAreInTheZone) {
  const Time eight_utc = sys_days{2027y / 3 / 1} + 8h;
  for (const char* text :
       {"1803888000", "2027-03-01T09:00", "2027-03-01 09:00:00", "2027/03/01 9:00", "01.03.2027 09:00",
        "2027-03-01T08:00Z", "2027-03-01 08:00:00 UTC", "2027-03-01T13:30+05:30", "2027-03-01 03:00:00.000-0500"}) {
    EXPECT_EQ(in_berlin(text), eight_utc) << text;
  }
  EXPECT_EQ(in_berlin("2027-07-01"), sys_days{2027y / 6 / 30} + 22h);
  EXPECT_EQ(in_berlin("2027-03-01T24:00"), in_berlin("2027-03-02"));
}

TEST(Times, ThatAreAmbiguousOrImpossibleAreRefused) {
  for (const char* text : {"03/04/2027", "2027-02-30", "2027-03-01T25:00", "2027-03-01T09:00 CET", "2h", "-1", "+2h",
                           "2027-03-01T09:00+24:00", "2027-03-01T09:00 infinite-past"}) {
    EXPECT_THAT(refusal(in_berlin, text), HasSubstr("is not a time")) << text;
  }
  EXPECT_THAT(refusal(in_berlin, "1803888000000"), HasSubstr("not milliseconds"));
  EXPECT_THAT(refusal(in_berlin, "1900-01-01"), HasSubstr("before 1970"));
}

TEST(Times, MayCountFromNowWhereThereIsOne) {
  EXPECT_EQ(parse_time("+2h", {}, Time{1h}), Time{3h});
  EXPECT_EQ(parse_time("now", {}, Time{1h}), Time{1h});
}

TEST(Times, ArePrintedWithDecimalsOnlyIfTheyHaveThem) {
  EXPECT_EQ(format_seconds(Time{1803888000s}), "1803888000");
  EXPECT_EQ(format_seconds(Time{1803888000050ms}), "1803888000.05");
  EXPECT_EQ(format_seconds(-500ms), "-0.5");
}

TEST(Numbers, MayBeWrittenAsSpreadsheetsDo) {
  EXPECT_EQ(parse_gpus("8.0"), 8_gpus);
  EXPECT_EQ(parse_gpus("010"), 10_gpus);
  EXPECT_EQ(parse_priority("-3"), -3);
  EXPECT_EQ(parse_priority("\u22123"), -3);
  EXPECT_EQ(parse_priority("+3"), 3);
  EXPECT_EQ(parse_gpu_hours("0.5"), 30min);
  EXPECT_EQ(refusal(parse_gpus, "0.5"), "'0.5' is not a whole number");
  EXPECT_THAT(refusal(parse_gpus, "1,000"), HasSubstr("nothing between thousands"));
  EXPECT_THAT(refusal(parse_gpus, "-1"), HasSubstr("from 0 to 1000000"));
  EXPECT_THAT(refusal(parse_gpus, "99999999999999999999"), HasSubstr("out of range"));
}

TEST(Memory, NeedsAUnit) {
  for (const char* text : {"512GiB", "512G", "512Gi", "512 gib", "0.5TiB", "549755813888"}) {
    EXPECT_EQ(parse_memory(text), Bytes{512} << 30) << text;
  }
  EXPECT_EQ(parse_memory("80GB"), 80'000'000'000);
  EXPECT_EQ(parse_memory("0"), 0);
  EXPECT_EQ(format_memory(Bytes{1536} << 20), "1.5GiB");
  EXPECT_THAT(refusal(parse_memory, "80"), HasSubstr("needs a unit, as in 80GiB"));
  EXPECT_THAT(refusal(parse_memory, "80 gigs"), HasSubstr("is not an amount of memory"));
  EXPECT_THAT(refusal(parse_memory, "1e9PiB"), HasSubstr("too much"));
}

TEST(Cpus, MayBeFractions) {
  EXPECT_EQ(parse_cpus("4"), 4000);
  EXPECT_EQ(parse_cpus("0.5"), 500);
  EXPECT_EQ(parse_cpus("500m"), 500);
  EXPECT_THAT(refusal(parse_cpus, "1e30"), HasSubstr("too many"));
}

TEST(Words, IgnoreCaseAndSuggestTheNearest) {
  EXPECT_TRUE(parse_bool("TRUE"));
  EXPECT_FALSE(parse_bool("no"));
  EXPECT_EQ(parse_named<WhenSpent>("Best_Effort"), WhenSpent::best_effort);
  EXPECT_EQ(refusal(parse_bool, "maybe"), "'maybe' is neither true nor false");
  EXPECT_EQ(refusal(parse_named<WorkloadClass>, "trainig"), "'trainig' is unknown; did you mean 'training'?");
}

TEST(Choices, KeepTheirOrder) {
  EXPECT_THAT(parse_choices("H100 | A100|H100"), ElementsAre("H100", "A100"));
  EXPECT_THAT(refusal(parse_choices, "H100|"), HasSubstr("empty name"));
}

TEST(Names, AreAnyPrintableText) {
  EXPECT_EQ(parse_name("équipe 研究"), "équipe 研究");
  EXPECT_THAT(refusal(parse_name, "a\x1b[2J"), HasSubstr(R"('a\x1b[2J' has a character)"));
  EXPECT_THAT(refusal(parse_name, std::string(257, 'x')), HasSubstr("longer than 256"));
}

TEST(Calendars, ReadAsTheyArePrinted) {
  const Hours night = parse_hours("22:00 - 6:30");
  EXPECT_EQ(format_window({.days = parse_days("Friday-mon, wed"), .opens = night.opens, .closes = night.closes}, {}),
            "mon,wed,fri-sun 22:00-06:30");
  EXPECT_EQ(parse_hours("00:00-24:00").closes, 24h);
  EXPECT_THAT(refusal(parse_days, "mon-fry"), HasSubstr("'fry' is not a day"));
  for (const char* text : {"08:00", "08:00-25:00", "24:00-01:00", "08:00:30-09:00"}) {
    EXPECT_THAT(refusal(parse_hours, text), HasSubstr("is not a range of hours")) << text;
  }
}

}  // namespace
}  // namespace allot
