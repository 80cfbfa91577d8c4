// The part of values.hpp that reads and writes durations, times and calendars.

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/scanner.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

/// Wide enough for any text, so that a value is bounded before it becomes an integer.
using Seconds = chrono::duration<double>;

constexpr chrono::year first_year{1970};
constexpr chrono::year last_year{9999};
constexpr auto day_names =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr std::size_t short_name = 3;

std::string lower(std::string_view text) { return absl::AsciiStrToLower(std::string{text}); }

std::optional<Duration> duration_unit(std::string_view word) {
  struct Unit {
    Duration length;
    std::array<std::string_view, 5> spellings;
  };
  static constexpr std::array<Unit, 6> units{{{1s, {"s", "sec", "secs", "second", "seconds"}},
                                              {1min, {"m", "min", "mins", "minute", "minutes"}},
                                              {1h, {"h", "hr", "hrs", "hour", "hours"}},
                                              {24h, {"d", "day", "days"}},
                                              {7 * 24h, {"w", "week", "weeks"}},
                                              {1ms, {"ms"}}}};
  // "1M" is a month to some and a minute to others.
  if (word.empty() || word == "M") return std::nullopt;
  const std::string spelling = lower(word);
  for (const Unit& unit : units) {
    if (std::ranges::find(unit.spellings, spelling) != unit.spellings.end()) return unit.length;
  }
  return std::nullopt;
}

/// "90", or "1h30m".
std::optional<Seconds> scan_units(Scanner scan) {
  Seconds total{};
  for (bool first = true; first || !scan.done(); first = false) {
    const std::optional<double> count = scan.number();
    if (first && count && scan.done()) return Seconds{*count};
    const std::optional<Duration> unit = duration_unit(scan.word());
    if (!count || !unit) return std::nullopt;
    total += *count * *unit;
  }
  return total;
}

/// ":30", ":30:15" or nothing: what follows the hours.
std::optional<Seconds> scan_minutes(Scanner& scan) {
  if (!scan.take(':')) return Seconds{};
  const std::optional<int> minutes = scan.digits(2, 2);
  const std::optional<double> seconds = scan.take(':') ? scan.number() : 0.0;
  if (!minutes || !seconds || *minutes >= 60 || *seconds >= 60) return std::nullopt;
  return chrono::minutes{*minutes} + Seconds{*seconds};
}

/// Slurm's "1-02", "1-02:00", "1-02:00:00" and "01:30:00".
std::optional<Seconds> scan_slurm(std::string_view text) {
  Scanner scan{text};
  const std::optional<int> first = scan.digits(1, 9);
  const bool has_days = scan.take('-');
  const std::optional<int> hours = has_days ? scan.digits(1, 2) : first;
  const std::optional<Seconds> minutes = scan_minutes(scan);
  if (!first || !hours || !minutes || !scan.done()) return std::nullopt;
  if (!has_days && std::ranges::count(text, ':') == 1) {
    refuse_value(text, "may be hours and minutes, or minutes and seconds; write it as 1h30m or 01:30:00");
  }
  return chrono::days{has_days ? *first : 0} + chrono::hours{*hours} + *minutes;
}

/// Since 1970, if the whole text has that format.
std::optional<Duration> read_with_format(const char* format, const std::string& text) {
  absl::Time time;
  // Abseil also reads "infinite-future", whatever the format.
  if (text.find('f') != std::string::npos || !absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  return Duration{absl::ToUnixMillis(time)};
}

/// Year first, or "01.03.2027": with dots, the day comes first wherever it is written.
std::optional<WallTime> read_date(std::string text) {
  std::ranges::replace(text, '/', '-');
  if (text.starts_with('-') || text.find(".-") != std::string::npos) return std::nullopt;  // No year has a sign.
  const auto date = read_with_format(text.find('.') == std::string::npos ? "%E4Y-%m-%d" : "%d.%m.%E4Y", text);
  return date ? std::optional{WallTime{*date}} : std::nullopt;
}

/// "09:00" or "09:00:30.5", up to "24:00".
std::optional<Duration> scan_clock(Scanner& scan) {
  const std::optional<int> hours = scan.digits(1, 2);
  const std::optional<Seconds> minutes = scan_minutes(scan);
  if (!hours || !minutes || chrono::hours{*hours} + *minutes > 24h) return std::nullopt;
  return chrono::hours{*hours} + chrono::round<Duration>(*minutes);
}

/// What to add to a clock to get UTC, from "Z", "UTC", "+01:00", "+0100" or "-05".
std::optional<Duration> read_offset(std::string_view text) {
  const std::string name = lower(trim(text));
  if (name == "utc" || name == "gmt") return 0ms;
  return name.size() <= std::string_view{"+01:00"}.size() ? read_with_format("%Ez", name) : std::nullopt;
}

std::optional<Time> read_date_and_clock(std::string_view text, const Zone& zone) {
  const std::size_t gap = text.find_first_of("Tt ");
  // Abseil is slow to parse, and the rows of a table mostly have the date of the row before.
  thread_local std::pair<std::string, std::optional<WallTime>> last;
  if (const std::string day{text.substr(0, gap)}; day != last.first) last = {day, read_date(day)};
  const std::optional<WallTime> date = last.second;
  if (!date) return std::nullopt;
  if (gap == std::string_view::npos) return zone.instant(*date);
  Scanner scan{text};
  scan.take(text.substr(0, gap + 1));
  const std::optional<Duration> clock = scan_clock(scan);  // Abseil has no "24:00".
  if (!clock) return std::nullopt;
  const WallTime wall = *date + *clock;
  if (scan.done()) return zone.instant(wall);
  const std::optional<Duration> to_utc = read_offset(scan.rest());
  return to_utc ? std::optional{Time{wall.time_since_epoch() + *to_utc}} : std::nullopt;
}

std::size_t parse_day(std::string_view text) {
  const std::string name = lower(text);
  const auto* found = std::ranges::find_if(day_names, [&](std::string_view day) { return day.starts_with(name); });
  if (name.size() < short_name || found == day_names.end()) {
    refuse_value(text, "is not a day; write days as mon-fri or sat,sun");
  }
  return static_cast<std::size_t>(found - day_names.begin());
}

std::string format_days(std::bitset<7> days) {
  const auto name = [](std::size_t day) { return day_names.at(day).substr(0, short_name); };
  std::vector<std::string> ranges;
  for (std::size_t day = 0; day < days.size(); ++day) {
    if (!days[day]) continue;
    const std::size_t first = day;
    while (day + 1 < days.size() && days[day + 1]) ++day;
    ranges.push_back(first == day ? std::string{name(day)} : fmt::format("{}-{}", name(first), name(day)));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

std::string format_clock(chrono::minutes clock) { return fmt::format("{:02}:{:02}", clock / 1h, (clock % 1h).count()); }

}  // namespace

Duration parse_duration(std::string_view text) {
  std::optional<Seconds> length = scan_units(Scanner{text});
  if (!length) length = scan_slurm(text);
  if (!length && trim(text).starts_with('-')) refuse_value(text, "is negative; a duration is 0 or more");
  if (!length) refuse_value(text, "is not a duration; write it as seconds, or as 90s, 15m, 1h30m or 7d");
  if (*length > max_duration) refuse_value(text, fmt::format("is too long; the most is {}", to_string(max_duration)));
  return chrono::round<Duration>(*length);
}

Duration parse_max_loss(std::string_view text) {
  if (absl::AsciiStrToLower(std::string{trim(text)}) == "unlimited") return unlimited;
  if (std::ranges::none_of(text, absl::ascii_isdigit))
    refuse_value(text, "is neither a duration, such as 15m, nor 'unlimited'");
  return parse_duration(text);
}

Duration parse_positive_duration(std::string_view text) {
  const Duration duration = parse_duration(text);
  if (duration < 1s) refuse_value(text, "is too short; give at least 1s, or leave it out");
  return duration;
}

Time parse_time(std::string_view text, const Zone& zone, std::optional<Time> now) {
  if (now && trim(text) == "now") return *now;
  if (now && trim(text).starts_with('+')) return *now + parse_duration(trim(text).substr(1));
  Scanner scan{text};
  if (const std::optional<double> seconds = scan.number(); seconds && scan.done()) {
    if (Seconds{*seconds} >= chrono::sys_days{(last_year + chrono::years{1}) / 1 / 1}.time_since_epoch()) {
      refuse_value(text, "is after the year 9999; give Unix seconds, not milliseconds");
    }
    return Time{chrono::round<Duration>(Seconds{*seconds})};
  }
  const std::optional<Time> time = read_date_and_clock(trim(text), zone);
  if (Scanner date{text}; !time && date.digits(1, 2) && date.take('/')) {
    refuse_value(text, "is not a time: countries differ on which is the day; write it year first, as 2027-03-01T09:00");
  }
  if (!time) {
    refuse_value(text, fmt::format("is not a time; write it as Unix seconds or, year first, as 2027-03-01T09:00{}",
                                   now ? ", or as +2h" : ""));
  }
  // The first day of 1970 begins before 0 in the east.
  if (*time < chrono::sys_days{first_year / 1 / 1} - 24h) refuse_value(text, "is before 1970; give a later time");
  return *time;
}

Time parse_time_or_ago(std::string_view text, const Zone& zone, Time now) {
  Scanner scan{text};
  const bool is_length = !trim(text).starts_with('+') && scan.number() && !scan.word().empty();
  return is_length ? now - parse_duration(text) : parse_time(text, zone, now);
}

Zone parse_zone(std::string_view text) {
  std::optional<Zone> zone = Zone::named(std::string{trim(text)});
  if (!zone) refuse_value(text, "is not a time zone known here; use a name from the tzdata package, as Europe/Berlin");
  return *std::move(zone);
}

std::bitset<7> parse_days(std::string_view text) {
  std::bitset<7> days;
  for (const std::string_view range : split(text, ",|")) {
    const std::size_t dash = range.find('-');
    std::size_t day = parse_day(trim(range.substr(0, dash)));
    const std::size_t last = dash == std::string_view::npos ? day : parse_day(trim(range.substr(dash + 1)));
    for (; day != last; day = (day + 1) % days.size()) days.set(day);
    days.set(last);
  }
  return days;
}

Hours parse_hours(std::string_view text) {
  Scanner scan{text};
  const std::optional<Duration> opens = scan_clock(scan);
  scan.skip_spaces();
  const bool has_dash = scan.take('-');
  scan.skip_spaces();
  const std::optional<Duration> closes = scan_clock(scan);
  if (!opens || !has_dash || !closes || !scan.done() || *opens == 24h || *opens % 1min != 0s || *closes % 1min != 0s) {
    refuse_value(text, R"(is not a range of hours; write it as "08:00-20:00" or "22:00-06:00")");
  }
  return {chrono::floor<chrono::minutes>(*opens), chrono::floor<chrono::minutes>(*closes)};
}

std::string format_seconds(Duration duration) { return format_thousandths(duration / 1ms); }

std::string format_seconds(Time time) { return format_seconds(time.time_since_epoch()); }

std::string format_window(const Window& window, const Zone& zone) {
  std::vector<std::string> parts;
  if (!window.days.all()) parts.push_back(format_days(window.days));
  if (window.opens != 0h || window.closes != 24h) {
    parts.push_back(fmt::format("{}-{}", format_clock(window.opens), format_clock(window.closes)));
  }
  if (window.has_start()) parts.push_back("from " + zone.format(window.from));
  if (window.until != never) parts.push_back("until " + zone.format(window.until));
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace allot
