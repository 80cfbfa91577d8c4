#include "model/calendar.hpp"

#include <algorithm>

#include <absl/time/time.h>

namespace allot {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

struct Zone::Rules {
  absl::TimeZone zone;
};

namespace {

absl::Time to_absl(Time time) { return absl::FromUnixMillis(time.time_since_epoch().count()); }
Time from_absl(absl::Time time) { return Time{Duration{absl::ToUnixMillis(time)}}; }

std::size_t days_since_monday(chrono::local_days day) { return chrono::weekday{day}.iso_encoding() - 1; }

/// The next instant at which a recurring window could open or close.
Time next_edge(const Window& window, Time after, const Zone& zone) {
  const WallTime wall = zone.wall_time(after);
  const Duration clock = wall - chrono::floor<chrono::days>(wall);
  Duration edge = 24h;
  if (window.opens > clock) edge = std::min<Duration>(edge, window.opens);
  if (window.closes > clock) edge = std::min<Duration>(edge, window.closes);
  return std::min(after + (edge - clock), zone.next_shift(after));
}

}  // namespace

std::optional<Zone> Zone::named(const std::string& name) {
  // The library would also read a path or this machine's own zone, and a policy must mean the same everywhere.
  if (name.empty() || name == "localtime" || name.front() == '/' || name.find_first_of(".:") != std::string::npos) {
    return std::nullopt;
  }
  Rules rules;
  if (!absl::LoadTimeZone(name, &rules.zone)) return std::nullopt;
  Zone zone;
  zone.rules_ = std::make_shared<const Rules>(rules);
  return zone;
}

std::string Zone::name() const { return rules_ ? rules_->zone.name() : "UTC"; }

WallTime Zone::wall_time(Time time) const {
  const chrono::seconds offset{rules_ ? rules_->zone.At(to_absl(time)).offset : 0};
  return WallTime{time.time_since_epoch() + offset};
}

Time Zone::instant(WallTime wall) const {
  if (!rules_) return Time{wall.time_since_epoch()};
  const auto whole = chrono::floor<chrono::seconds>(wall);
  const absl::CivilSecond civil = absl::CivilSecond{1970} + whole.time_since_epoch().count();
  return from_absl(absl::FromCivil(civil, rules_->zone)) + (wall - whole);
}

Time Zone::next_shift(Time after) const {
  absl::TimeZone::CivilTransition shift;
  if (!rules_ || !rules_->zone.NextTransition(to_absl(after), &shift)) return never;
  return from_absl(rules_->zone.At(shift.to).trans);
}

std::string Zone::format(Time time) const {
  const bool has_seconds = chrono::floor<chrono::seconds>(time) != chrono::floor<chrono::minutes>(time);
  return absl::FormatTime(has_seconds ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d %H:%M", to_absl(time),
                          rules_ ? rules_->zone : absl::UTCTimeZone());
}

bool Window::recurs() const { return !days.all() || (opens != closes && closes - opens != 24h); }

bool Window::contains(Time time, const Zone& zone) const {
  if (time < from || time >= until) return false;
  if (!recurs()) return true;
  const WallTime wall = zone.wall_time(time);
  const chrono::local_days today = chrono::floor<chrono::days>(wall);
  const Duration clock = wall - today;
  const bool crosses_midnight = closes <= opens;
  if (crosses_midnight && clock < closes) return days[days_since_monday(today - chrono::days{1})];
  return clock >= opens && (crosses_midnight || clock < closes) && days[days_since_monday(today)];
}

Time Window::next_change(Time after, const Zone& zone) const {
  if (days.none()) return never;
  const bool inside = contains(after, zone);
  for (Time time = after; time < until;) {
    if (time < from) {
      time = from;
    } else {
      time = recurs() ? std::min(until, next_edge(*this, time, zone)) : until;
    }
    if (contains(time, zone) != inside) return time;
  }
  return never;
}

Span period_around(Time time, Period period, const Zone& zone) {
  const chrono::local_days today = chrono::floor<chrono::days>(zone.wall_time(time));
  const auto span = [&](chrono::local_days first, chrono::local_days next) {
    return Span{zone.instant(first), zone.instant(next)};
  };
  if (period == Period::day) return span(today, today + chrono::days{1});
  if (period == Period::week) {
    const chrono::local_days monday = today - chrono::days{days_since_monday(today)};
    return span(monday, monday + chrono::weeks{1});
  }
  const chrono::year_month_day date{today};
  const unsigned length = period == Period::quarter ? 3 : 1;
  const chrono::year_month first = date.year() / date.month() - chrono::months{(unsigned{date.month()} - 1) % length};
  return span(chrono::local_days{first / 1}, chrono::local_days{(first + chrono::months{length}) / 1});
}

}  // namespace allot
