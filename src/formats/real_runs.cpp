#include "formats/real_runs.hpp"

#include <algorithm>
#include <array>

#include "formats/csv.hpp"
#include "formats/notation/plain_cells.hpp"
#include "formats/scanner.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

constexpr std::string_view start_column = "real_start";
constexpr std::string_view pauses_column = "real_pauses";
constexpr auto key_columns = std::to_array<std::string_view>({"id", "team", "submit", "gpus", "duration"});

std::vector<Span> runs_of(const TraceJob& job, Time start, std::string_view pauses, const Zone& zone) {
  std::vector<Span> runs{{start, start + job.duration}};
  if (pauses.empty()) return runs;
  for (const std::string_view pause : split(pauses, "|")) {
    const std::vector<std::string_view> ends = split(pause, "/");
    if (ends.size() != 2) refuse_value(pause, "is not a pause; write it as STOPPED/RESUMED, with a time for each");
    const Time stopped = parse_time(ends.front(), zone);
    const Time resumed = parse_time(ends.back(), zone);
    const Span last = runs.back();
    if (stopped < last.from || stopped > last.until || resumed < stopped) {
      refuse_value(pause, "is out of order, or after the job's work was done");
    }
    runs.back().until = stopped;
    runs.push_back({resumed, resumed + (last.until - stopped)});
  }
  return runs;
}

}  // namespace

bool is_about_real_runs(std::string_view column) { return column == start_column || column == pauses_column; }

std::vector<std::vector<Span>> parse_real_runs(std::string_view text, std::string_view file, const Zone& zone,
                                               std::span<const TraceJob> jobs, const Notation& notation) {
  CsvReader csv{text, file, key_columns};
  const std::size_t starts = std::ranges::find(csv.columns(), start_column) - csv.columns().begin();
  if (starts == csv.columns().size()) return {};
  PlainCells cells{csv, notation};
  const auto cell = [&](std::string_view column) -> std::string_view {
    const auto found = std::ranges::find(csv.columns(), column);
    return found == csv.columns().end() ? std::string_view{} : csv.cells()[found - csv.columns().begin()];
  };
  std::vector<std::vector<Span>> all(jobs.size());
  for (std::size_t row = 0; row < jobs.size() && csv.next(); ++row) {
    if (cell(start_column).empty()) continue;
    const Time start = csv.in_column(start_column, [&] {
      const Time time = parse_time(cells.time(starts), zone);
      if (time < jobs[row].submit) refuse_value(cell(start_column), "is before the job's submit");
      return time;
    });
    all[row] = csv.in_column(pauses_column, [&] { return runs_of(jobs[row], start, cell(pauses_column), zone); });
  }
  if (std::ranges::all_of(all, [](const std::vector<Span>& runs) { return runs.empty(); })) all.clear();
  return all;
}

}  // namespace allot
