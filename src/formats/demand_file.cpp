#include "formats/demand_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv.hpp"
#include "formats/files.hpp"
#include "formats/notation/plain_cells.hpp"
#include "formats/notation/readings.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

constexpr std::array<std::string_view, 1> demand_columns{"time"};
constexpr double most_demand = 1e15;

struct DemandRow {
  int line = 0;
  std::vector<std::pair<std::size_t, double>> demands;  ///< With the place of each one's service. Gaps are left out.
};

/// As Prometheus, R and spreadsheets write a missing value.
bool is_gap(const std::string& cell) {
  constexpr auto gaps = std::to_array<std::string_view>({"nan", "na", "n/a", "#n/a", "null"});
  return cell.empty() || std::ranges::count(gaps, absl::AsciiStrToLower(cell)) > 0;
}

/// For each column, whether it has words, and never a number.
std::vector<bool> find_remarks(CsvReader csv) {
  std::vector<bool> has_words(csv.columns().size());
  std::vector<bool> has_numbers(csv.columns().size());
  while (csv.next()) {
    for (std::size_t column = 0; column < has_words.size(); ++column) {
      const std::string& cell = csv.cells()[column];
      if (is_gap(cell) || has_numbers[column]) continue;
      has_numbers[column] = std::ranges::any_of(cell, absl::ascii_isdigit);
      has_words[column] = !has_numbers[column];
    }
  }
  return has_words;
}

bool look_like_day_numbers(const std::map<Time, DemandRow>& rows) {
  using namespace std::chrono_literals;
  const Time first = rows.begin()->first;
  return may_be_a_day_number(first) && may_be_a_day_number(rows.rbegin()->first) &&
         std::next(rows.begin())->first - first < 1s;
}

std::vector<std::size_t> columns_of_services(const CsvReader& csv) {
  const std::vector<bool> holds_remarks = find_remarks(csv);
  std::vector<std::size_t> columns;
  std::set<std::string_view> seen;
  for (std::size_t column = 0; column < csv.columns().size(); ++column) {
    const std::string& name = csv.columns()[column];
    if (name.empty()) continue;
    if (!seen.insert(name).second) {
      refuse_at(csv.place(), fmt::format("the column {} is there twice; keep one", in_quotes(name)));
    }
    if (name != demand_columns.front() && !holds_remarks[column]) columns.push_back(column);
  }
  if (columns.empty()) refuse_at(csv.place(), "the header names no service; add a column for each beside 'time'");
  return columns;
}

std::map<Time, DemandRow> read_rows(CsvReader& csv, const std::vector<std::size_t>& columns, const Zone& zone,
                                    const Notation& notation) {
  PlainCells cells{csv, notation};
  const auto time_column =
      static_cast<std::size_t>(std::ranges::find(csv.columns(), demand_columns.front()) - csv.columns().begin());
  std::map<Time, DemandRow> rows;
  while (csv.next()) {
    if (csv.cells()[time_column].empty()) refuse_at(csv.place(), "time is empty; every row needs one");
    const Time time =
        csv.in_column(csv.columns()[time_column], [&] { return parse_time(cells.time(time_column), zone); });
    const auto [row, is_new] = rows.try_emplace(time, DemandRow{.line = csv.place().line});
    if (!is_new) {
      refuse_at(csv.place(),
                fmt::format("the time {} is already on line {}; keep one row, or add their offsets from UTC",
                            zone.format(time), row->second.line));
    }
    for (std::size_t service = 0; service < columns.size(); ++service) {
      const std::size_t column = columns[service];
      if (is_gap(csv.cells()[column])) continue;
      const double demand = csv.in_column(csv.columns()[column], [&] { return parse_demand(cells.number(column)); });
      row->second.demands.emplace_back(service, demand);
    }
  }
  return rows;
}

}  // namespace

double parse_demand(std::string_view text) {
  const std::string_view digits = text.starts_with('+') ? text.substr(1) : text;
  double demand = 0;
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), demand);
  if (error != std::errc{} || end != std::to_address(digits.end()) || std::isnan(demand)) {
    refuse_value(text, "is not a demand; give a number, such as 120 or 0.5");
  }
  if (demand < 0 || demand > most_demand) refuse_value(text, "is out of range; give a demand from 0 to 1e15");
  return std::abs(demand);
}

std::vector<DemandRecord> parse_demand_file(std::string_view text, std::string_view file, const Zone& zone,
                                            const Notation& notation) {
  CsvReader csv{text, file, demand_columns};
  const std::vector<std::size_t> columns = columns_of_services(csv);
  const std::map<Time, DemandRow> rows = read_rows(csv, columns, zone, notation);
  if (rows.size() < 2) refuse_at({file}, "it takes two rows to tell how long a demand lasts; add more");
  if (look_like_day_numbers(rows)) {
    refuse_at({file, rows.begin()->second.line},
              "time looks like a spreadsheet's day number; if it is one, add --dates day-numbers");
  }

  std::vector<DemandRecord> records;
  records.reserve(columns.size());
  for (const std::size_t column : columns) records.push_back({.service = csv.columns()[column]});
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const auto next = std::next(row);
    const Span span{row->first, next != rows.end() ? next->first : row->first + (row->first - std::prev(row)->first)};
    for (const auto& [service, demand] : row->second.demands) records[service].stretches.push_back({span, demand});
  }
  return records;
}

std::vector<DemandRecord> read_demand_file(const std::string& path, const Zone& zone, const Notation& notation,
                                           const TextEncoding& encoding) {
  return parse_demand_file(read_text(path, encoding, max_csv_bytes), file_name(path), zone, notation);
}

std::vector<std::string> match_to_services(std::vector<DemandRecord>& records, const Policy& policy,
                                           std::string_view file) {
  std::vector<std::string> notes;
  std::vector<DemandRecord> matched;
  std::vector<std::string_view> names;
  for (const Service& service : policy.services) {
    names.push_back(service.name);
    const auto record = std::ranges::find(records, column_name(service.name), &DemandRecord::service);
    if (record == records.end()) {
      notes.push_back(
          message_at({file}, fmt::format("service {} has no column, so it keeps its fewest replicas", service.name)));
      continue;
    }
    matched.push_back({service.name, std::move(record->stretches)});
    records.erase(record);
  }
  if (names.empty()) refuse_at({file}, "the policy has no services; add them under a team's 'services'");
  if (matched.empty()) {
    refuse_at({file}, fmt::format("no column is named after a service of the policy: {}", fmt::join(names, ", ")));
  }
  for (const DemandRecord& record : records) {
    notes.push_back(message_at({file}, fmt::format("ignored the column {}, which is no service of the policy; {}",
                                                   in_quotes(record.service), suggest(record.service, names))));
  }
  records = std::move(matched);
  return notes;
}

}  // namespace allot
