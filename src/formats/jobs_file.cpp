#include "formats/jobs_file.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv.hpp"
#include "formats/files.hpp"
#include "formats/job_fields.hpp"
#include "formats/notation/plain_cells.hpp"
#include "formats/notation/readings.hpp"
#include "formats/real_runs.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

constexpr auto required_columns = std::to_array<std::string_view>({"id", "team", "submit", "gpus", "duration"});

/// What is kept of a row until every id is known.
struct Row {
  int line = 0;
  std::vector<std::string> after;
};

using Setter = std::function<void(TraceJob& job, Row& row, std::string_view text)>;

struct Column {
  std::size_t index = 0;
  std::string name;
  bool required = false;
  std::string_view value;  ///< As in JobField.
  Setter set;
};

/// Empty for a column that means nothing to allot.
Setter setter_of(std::string_view name, const TimeContext& times) {
  using Text = std::string_view;
  if (name == "id") return [](TraceJob& job, Row&, Text text) { job.id = parse_name(text); };
  if (name == "submit") return [&](TraceJob& job, Row&, Text text) { job.submit = parse_time(text, times.zone); };
  if (name == "duration") return [](TraceJob& job, Row&, Text text) { job.duration = parse_duration(text); };
  if (name == "idle_after") return [](TraceJob& job, Row&, Text text) { job.idle_after = parse_duration(text); };
  if (name == "after") return [](TraceJob&, Row& row, Text text) { row.after = parse_choices(text); };
  if (name == "slurm") return [](TraceJob& job, Row&, Text text) { job.request.limit_per_run = parse_bool(text); };
  const JobField* field = find_job_field(name);
  if (field == nullptr) return {};
  return [field, &times](TraceJob& job, Row&, Text text) { field->set(job.request, text, times); };
}

std::string_view value_of(std::string_view name) {
  if (const JobField* field = find_job_field(name)) return field->value;
  if (name == "submit") return "TIME";
  if (name == "duration" || name == "idle_after") return "DURATION";
  return name == "slurm" ? "BOOL" : "NAME";
}

std::vector<Column> read_header(const CsvReader& csv, const TimeContext& times, std::vector<std::string>& notes) {
  std::vector<Column> columns;
  std::vector<std::string> ignored;
  std::vector<std::string_view> known{"idle_after"};
  for (const JobField& field : job_fields()) known.push_back(field.name);
  for (std::size_t index = 0; index < csv.columns().size(); ++index) {
    const std::string name = column_meant(csv.columns()[index], known);
    if (std::ranges::count(columns, name, &Column::name) > 0) {
      refuse_at(csv.place(), fmt::format("the column '{}' is there twice; keep one", name));
    }
    if (Setter set = setter_of(name, times)) {
      columns.push_back({index, name, std::ranges::count(required_columns, name) > 0, value_of(name), std::move(set)});
    } else if (!name.empty() && !is_about_real_runs(name)) {
      ignored.push_back(in_quotes(name));
    }
  }
  if (!ignored.empty()) {
    notes.push_back(message_at({csv.place().file}, fmt::format("ignored the column{} {}", ignored.size() > 1 ? "s" : "",
                                                               fmt::join(ignored, ", "))));
  }
  return columns;
}

void read_cell(const CsvReader& csv, PlainCells& cells, const Column& column, TraceJob& job, Row& row) {
  if (csv.cells()[column.index].empty()) {
    if (column.required) refuse_at(csv.place(), fmt::format("{} is empty; every job needs one", column.name));
    return;
  }
  csv.in_column(column.name, [&] { column.set(job, row, unguarded(cells.as(column.value, column.index))); });
}

std::size_t most_jobs_in(std::string_view text) {
  constexpr std::string_view shortest_row = "a,a,0,0,0";
  std::size_t rows = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (end - start >= shortest_row.size()) ++rows;
  }
  return rows;
}

JobId id_of(std::size_t index) { return JobId{static_cast<std::int64_t>(index) + 1}; }
std::size_t index_of(JobId id) { return static_cast<std::size_t>(number(id) - 1); }

void link_dependencies(std::vector<TraceJob>& jobs, const std::vector<Row>& rows, std::string_view file) {
  std::unordered_map<std::string_view, std::size_t> indices{jobs.size()};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (const auto [first, is_new] = indices.emplace(jobs[i].id, i); !is_new) {
      refuse_at({file, rows[i].line}, fmt::format("the id {} is already on line {}; give each job its own",
                                                  in_quotes(jobs[i].id), rows[first->second].line));
    }
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const std::string& id : rows[i].after) {
      const auto found = indices.find(id);
      if (found == indices.end()) {
        refuse_at({file, rows[i].line}, fmt::format("after: no row has the id {}; list ids as a|b", in_quotes(id)));
      }
      jobs[i].request.after.push_back(id_of(found->second));
    }
  }
}

/// Jobs of which each waits for the next, and the last for the first. Empty if there are none.
std::vector<std::size_t> find_cycle(const std::vector<TraceJob>& jobs) {
  std::vector<std::size_t> followed(jobs.size());  // Of each job's dependencies.
  std::vector<bool> on_path(jobs.size());
  std::vector<std::size_t> path;  // Not the call stack, since a chain may be as long as the file.
  for (std::size_t root = 0; root < jobs.size(); ++root) {
    for (path = {root}; !path.empty();) {
      const std::size_t job = path.back();
      const std::vector<JobId>& after = jobs[job].request.after;
      on_path[job] = followed[job] < after.size();
      if (!on_path[job]) {
        path.pop_back();
        continue;
      }
      const std::size_t next = index_of(after[followed[job]++]);
      if (on_path[next]) return {std::ranges::find(path, next), path.end()};
      path.push_back(next);
    }
  }
  return {};
}

void refuse_cycles(const std::vector<TraceJob>& jobs, const std::vector<Row>& rows, std::string_view file) {
  const std::vector<std::size_t> cycle = find_cycle(jobs);
  if (cycle.empty()) return;
  constexpr std::size_t most_shown = 8;
  std::vector<std::string_view> ids;
  for (const std::size_t job : std::span{cycle}.first(std::min(cycle.size(), most_shown))) ids.push_back(jobs[job].id);
  if (cycle.size() > most_shown) ids.emplace_back("...");
  refuse_at({file, rows[cycle.front()].line},
            fmt::format("after: the jobs wait for each other in a cycle, {} -> {}; remove one dependency",
                        fmt::join(ids, " -> "), ids.front()));
}

bool look_like_day_numbers(const std::vector<TraceJob>& jobs) {
  using namespace std::chrono_literals;
  const auto has_fraction = [](const TraceJob& job) { return job.submit.time_since_epoch() % 1s != 0s; };
  return std::ranges::all_of(jobs, may_be_a_day_number, &TraceJob::submit) && std::ranges::any_of(jobs, has_fraction);
}

bool looks_like_a_date_without_dashes(const TraceJob& job) {
  using namespace std::chrono;
  const std::int64_t digits = floor<seconds>(job.submit).time_since_epoch().count();
  if (digits < 2000'01'01 || digits > 2099'12'31) return false;
  return (year{static_cast<int>(digits / 10'000)} / static_cast<int>(digits / 100 % 100) /
          static_cast<int>(digits % 100))
      .ok();
}

/// A note, if the row may have a fraction such as 0,25 that the comma has cut in two. Empty cells at its end hide that.
std::optional<std::string> doubt_about_a_comma(const CsvReader& csv) {
  if (!csv.overhangs() || csv.separator() != ',') return std::nullopt;
  const auto gpus = static_cast<std::size_t>(std::ranges::find(csv.columns(), "gpus") - csv.columns().begin());
  if (gpus + 1 >= csv.cells().size() || csv.cells()[gpus] != "0") return std::nullopt;
  const std::string& next = csv.cells()[gpus + 1];
  if (next.empty() || next.size() > 2 || next.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return message_at(
      csv.place(),
      fmt::format(
          "read gpus as 0 and {0} as {1}, but this row is longer than the header; if it means 0,{1} GPUs, write 0.{1}",
          printable(csv.columns()[gpus + 1]), next));
}

}  // namespace

JobsFile parse_jobs(std::string_view text, std::string_view file, const Zone& zone, const Notation& notation) {
  const TimeContext times{.zone = zone};
  JobsFile result;
  CsvReader csv{text, file, required_columns};
  const std::vector<Column> columns = read_header(csv, times, result.notes);
  PlainCells cells{csv, notation};
  // Jobs are large, so growing by doubling would set the peak of a replay's memory.
  result.jobs.reserve(most_jobs_in(text));
  std::vector<Row> rows;
  std::optional<std::string> doubt;
  while (csv.next()) {
    if (!doubt) doubt = doubt_about_a_comma(csv);
    TraceJob& job = result.jobs.emplace_back();
    Row& row = rows.emplace_back(Row{.line = csv.place().line});
    for (const Column& column : columns) read_cell(csv, cells, column, job, row);
  }
  if (doubt) result.notes.push_back(*doubt);
  link_dependencies(result.jobs, rows, file);
  refuse_cycles(result.jobs, rows, file);
  if (look_like_day_numbers(result.jobs)) {
    result.notes.push_back(message_at(
        {file},
        "read submit as seconds, but it looks like a spreadsheet's day numbers; if so, add --dates day-numbers"));
  }
  if (!result.jobs.empty() && std::ranges::all_of(result.jobs, looks_like_a_date_without_dashes)) {
    result.notes.push_back(
        message_at({file}, "read submit as seconds, but it looks like dates; if so, write them as 2027-03-01"));
  }
  return result;
}

JobsFile read_jobs(const std::string& path, const Zone& zone) {
  return parse_jobs(read_text(path, {}, max_csv_bytes), file_name(path), zone);
}

}  // namespace allot
