#include "store/totals.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/lost_work.hpp"
#include "model/policy.hpp"
#include "store/encoding.hpp"

namespace allot {

Total& Total::operator+=(const Total& other) {
  runs += other.runs;
  allocated += other.allocated;
  charged += other.charged;
  measured += other.measured;
  active += other.active;
  lost += other.lost;
  return *this;
}

namespace store {
namespace {

constexpr std::size_t day_length = std::string_view{"2027-03-01"}.size();
constexpr std::size_t month_length = std::string_view{"2027-03"}.size();

Total operator-(const Total& a, const Total& b) {
  return {a.runs - b.runs,         a.allocated - b.allocated, a.charged - b.charged,
          a.measured - b.measured, a.active - b.active,       a.lost - b.lost};
}

Total total_in(const Row& row, int first) {
  return {row.integer(first),
          GpuTime{row.integer(first + 1)},
          GpuTime{row.integer(first + 2)},
          GpuTime{row.integer(first + 3)},
          GpuTime{row.integer(first + 4)},
          GpuTime{row.integer(first + 5)}};
}

void add(Database& database, const char* table, std::vector<Value> key, const Total& total) {
  std::string sql = fmt::format("INSERT INTO {} VALUES (", table);
  for (std::size_t i = 0; i < key.size(); ++i) sql += "?, ";
  key.insert(key.end(), {total.runs, total.allocated.count(), total.charged.count(), total.measured.count(),
                         total.active.count(), total.lost.count()});
  database.execute(sql +
                       "?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET runs = runs + excluded.runs,"
                       " allocated = allocated + excluded.allocated, charged = charged + excluded.charged,"
                       " measured = measured + excluded.measured, active = active + excluded.active,"
                       " lost = lost + excluded.lost",
                   key);
}

/// Leaves out what is not grouped by.
Heading coarsened(Heading heading, const std::set<Grouping>& by) {
  if (!by.contains(Grouping::day)) heading.period.resize(by.contains(Grouping::month) ? month_length : 0);
  if (!by.contains(Grouping::team)) heading.team.clear();
  if (!by.contains(Grouping::user)) heading.user.clear();
  if (!by.contains(Grouping::pool)) heading.pool.clear();
  return heading;
}

}  // namespace

int Totals::take_in(Time ended_before, int limit) {
  const std::vector<Loose> runs = loose_runs(ended_before, limit);
  if (runs.empty()) return 0;
  database_.transaction([&] {
    for (const Loose& loose : runs) {
      const Run& run = loose.run;
      for (const auto& [day, total] : by_day(loose)) {
        add(database_, "daily_totals", {day, run.team, run.user, run.pool}, total);
      }
      add(database_, "team_totals", {run.team, value_of(run.outcome)}, total_until(loose, end_of(run)));
      database_.execute("UPDATE runs SET totalled = 1 WHERE id = ?", {number(run.id)});
    }
  });
  return static_cast<int>(runs.size());
}

std::map<Heading, Total> Totals::grouped(const TotalsQuery& query) const {
  const std::string first = query.from ? day_of(*query.from) : "";
  const std::string last = query.until ? day_of(*query.until - Duration{1}) : "9999-12-31";
  std::map<Heading, Total> found;
  const auto count = [&](Heading heading, const Total& total) {
    if (!query.team.empty() && !is_under(heading.team, query.team)) return;
    if (query.user.empty() || heading.user == query.user) found[coarsened(std::move(heading), query.by)] += total;
  };
  database_.for_each(
      "SELECT day, team, user, pool, runs, allocated, charged, measured, active, lost FROM daily_totals"
      " WHERE day BETWEEN ? AND ?",
      {first, last},
      [&](const Row& row) { count({row.text(0), row.text(1), row.text(2), row.text(3)}, total_in(row, 4)); });
  for (const Loose& loose : loose_runs()) {
    for (const auto& [day, total] : by_day(loose)) {
      if (first <= day && day <= last) count({day, loose.run.team, loose.run.user, loose.run.pool}, total);
    }
  }
  return found;
}

std::map<std::pair<std::string, Outcome>, Total> Totals::by_team_and_outcome() const {
  std::map<std::pair<std::string, Outcome>, Total> found;
  database_.for_each("SELECT team, outcome, runs, allocated, charged, measured, active, lost FROM team_totals", {},
                     [&](const Row& row) { found[{row.text(0), row.choice<Outcome>(1)}] = total_in(row, 2); });
  for (const Loose& loose : loose_runs()) {
    const Run& run = loose.run;
    found[{run.team, run.end ? run.outcome : Outcome::running}] += total_until(loose, end_of(run));
  }
  return found;
}

std::vector<Totals::Loose> Totals::loose_runs(std::optional<Time> ended_before, int limit) const {
  return database_.select(
      "SELECT runs.run, measured, active FROM runs INDEXED BY runs_to_total"
      " LEFT JOIN run_activity ON run_activity.run = id WHERE NOT totalled AND (?1 IS NULL OR ended < ?1) LIMIT ?2",
      {value_of(ended_before), value_of(limit)},
      [](const Row& row) { return Loose{decode<Run>(row.text(0)), GpuTime{row.integer(1)}, GpuTime{row.integer(2)}}; });
}

Total Totals::total_until(const Loose& loose, Time time) const {
  const Run& run = loose.run;
  // Activity is known only for the whole run, so it is spread evenly.
  const double part = time == end_of(run) ? 1 : in_seconds(time - run.start) / in_seconds(end_of(run) - run.start);
  const Span lost = lost_during(run);
  return {.runs = 1,
          .allocated = run.gpus() * (time - run.start),
          .charged = run.gpus() * (std::clamp(run.charged_until(now_), run.start, time) - run.start),
          .measured = std::chrono::round<GpuTime>(part * loose.measured),
          .active = std::chrono::round<GpuTime>(part * loose.active),
          .lost = run.gpus() * (std::clamp(time, lost.from, lost.until) - lost.from)};
}

std::map<std::string, Total> Totals::by_day(const Loose& loose) const {
  std::map<std::string, Total> days;
  Total before;
  Time from = loose.run.start;
  do {
    const Time until = std::min(period_around(from, Period::day, zone_).until, end_of(loose.run));
    const Total so_far = total_until(loose, until);
    days[day_of(from)] += so_far - std::exchange(before, so_far);
    from = until;
  } while (from < end_of(loose.run));
  return days;
}

std::string Totals::day_of(Time time) const { return zone_.format(time).substr(0, day_length); }

}  // namespace store
}  // namespace allot
