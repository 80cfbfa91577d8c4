#include "slurm_output/listing.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "slurm_output/table/readings.hpp"

namespace allot::slurm {
namespace {

using Column = TableLayout::Column;

constexpr int most_lines_above_header = 50;
constexpr int most_lines_in_a_row = 200;

std::string_view spanning(std::string_view first, std::string_view last) { return {first.begin(), last.end()}; }

bool is_users_column(const Column& column) { return is_typed_by_user(column.shape); }

/// Slurm never quotes, so the quotes of a table with bars are its users' own.
bool has_quoted_cells(const TableLayout& layout, std::string_view header, std::string_view rest) {
  const std::string& separator = layout.separator;
  if (separator.size() != 1 || std::string_view{",;\t|"}.find(separator) == std::string_view::npos) return false;
  return header.find('"') != std::string_view::npos ||
         (separator != "|" && (rest.find(separator + '"') != std::string_view::npos || rest.starts_with('"') ||
                               rest.find("\n\"") != std::string_view::npos));
}

std::optional<CsvReader> read_as_csv(const Source& source, ColumnNames keys) {
  for (const std::string_view key : keys) {
    try {
      return CsvReader{source.text, source.name, {&key, 1}};
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): another key may be there.
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view Listing::Row::raw(std::string_view column) const {
  const auto found = listing_->columns_.find(column);
  return found == listing_->columns_.end() ? "" : cells_[found->second].text;
}

TableCell Listing::Row::cell(ColumnNames columns) const {
  TableCell best;
  for (const std::string_view column : columns) {
    const auto found = listing_->columns_.find(column);
    if (found == listing_->columns_.end()) continue;
    const TableCell cell{trim(cells_[found->second].text), cells_[found->second].is_cut};
    if (!cell.text.empty() && !cell.is_cut) return cell;
    if (best.text.empty()) best = cell;
  }
  return best;
}

std::string_view Listing::Row::text(ColumnNames columns) const { return cell(columns).text; }

bool Listing::Row::is_cut(ColumnNames columns) const { return cell(columns).is_cut; }

void Listing::Row::refuse(ColumnNames columns, std::string_view problem) const {
  const auto* used =
      std::ranges::find_if(columns, [&](std::string_view column) { return text({column}) == text(columns); });
  throw BadInput{fmt::format("{}: {}", *used, problem)};
}

void Listing::Row::refuse_cut(std::string_view cell) {
  refuse_value(cell, "is cut short to fit its column; export it again with -P, which cuts nothing");
}

std::string_view Listing::Lines::peek() const {
  return {rest.begin(), std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; })};
}

std::string_view Listing::Lines::take() {
  const std::string_view line = peek();
  rest.remove_prefix(line.size());
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
  ++next_number;
  return line;
}

Listing::Listing(const Source& source, ColumnNames keys, std::string_view command)
    : keys_{keys}, lines_{source.text}, place_{source.name} {
  if (trim(source.text).empty()) refuse_at(place_, fmt::format("it is empty; export it with\n  {}", command));
  // A table that is copied from a web page is padded with no-break spaces.
  if (source.text.find("\u00a0\u00a0") != std::string::npos && source.text.find("---") != std::string::npos) {
    plain_text_ = absl::StrReplaceAll(source.text, {{"\u00a0", " "}});
    lines_.rest = plain_text_;
  }
  std::optional<TableLayout> layout;
  std::string_view header;
  while (!layout && !lines_.rest.empty() && lines_.next_number <= most_lines_above_header) {
    place_.line = lines_.next_number;
    header = lines_.take();
    layout = layout_of(header, lines_.peek(), keys_);
  }
  if (!layout) {
    refuse_at({source.name}, fmt::format("no header with the column {} and another of Slurm's; export it with\n  {}",
                                         *keys.begin(), command));
  }
  layout_ = *std::move(layout);
  if (has_quoted_cells(layout_, header, lines_.rest)) quoted_ = read_as_csv(source, keys);
  if (quoted_) {
    layout_.columns.clear();
    for (const std::string& name : quoted_->columns()) layout_.columns.push_back({.key = column_key(name)});
  }
  for (std::size_t index = 0; index < layout_.columns.size(); ++index) {
    columns_.emplace(layout_.columns[index].key, index);
  }
}

bool Listing::has(ColumnNames columns) const {
  return std::ranges::any_of(columns, [&](std::string_view column) { return columns_.contains(column); });
}

bool Listing::next() {
  if (quoted_) return next_quoted();
  const std::string blanks = layout_.separator + " \t";
  while (!lines_.rest.empty()) {
    place_.line = lines_.next_number;
    row_ = lines_.take();
    if (row_.find_first_not_of(blanks) == std::string_view::npos || is_ruler(row_) || takes_header(row_)) continue;
    if (std::ranges::none_of(layout_.columns, is_users_column)) return true;
    if (layout_.kind == TableLayout::Kind::fixed) join_fields();
    if (layout_.kind == TableLayout::Kind::separated) join_pieces();
    return true;
  }
  return false;
}

bool Listing::next_quoted() {
  while (quoted_->next()) {
    place_ = quoted_->place();
    if (!std::ranges::equal(quoted_->cells(), layout_.columns, {}, column_key, &Column::key)) return true;
  }
  return false;
}

/// Exports that were put into one file each have a header, and may have a layout of their own.
bool Listing::takes_header(std::string_view line) {
  // Nearly every row has a digit, and no header of Slurm's has.
  if (std::ranges::any_of(line, absl::ascii_isdigit)) return false;
  std::optional<TableLayout> layout = layout_of(line, lines_.peek(), keys_);
  if (!layout) return false;
  if (!std::ranges::equal(layout->columns, layout_.columns, {}, &Column::key, &Column::key)) {
    refuse_at(place_, "this is a second header, with other columns; put each export in a file of its own");
  }
  layout_ = *std::move(layout);
  return true;
}

/// A line break counts as one letter of its field, so the lines of one row add up to the length of all.
void Listing::join_fields() {
  const std::size_t length = layout_.row_length();
  Lines ahead = lines_;
  std::string_view row = row_;
  while (row.size() + 1 < length && !ahead.rest.empty()) row = spanning(row, ahead.take());
  if (row.size() == row_.size()) return;
  std::size_t overflow = 0;
  const std::vector<TableCell> cells = layout_.fields(row);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Column& column = layout_.columns[index];
    if (is_users_column(column)) continue;
    if (cells[index].text.find('\n') != std::string_view::npos) return;
    overflow += std::max(cells[index].text.size(), column.width) - column.width;
  }
  if (row.size() != length + overflow) return;
  row_ = row;
  lines_ = ahead;
}

/// Takes in the lines that a line break in a cell has parted from the row.
void Listing::join_pieces() {
  const int last_number = lines_.next_number + most_lines_in_a_row;
  // The separators in a row's first line may make up for the cells that it lacks.
  const bool has_prose = std::ranges::count(layout_.columns, CellShape::prose, &Column::shape) > 0;
  if (has_prose || layout_.pieces(row_).size() != layout_.columns.size()) {
    Lines ahead = lines_;
    std::string_view row = row_;
    bool is_joined = is_whole(row);
    while (!is_joined && !ahead.rest.empty() && ahead.next_number <= last_number && !is_whole(ahead.peek())) {
      row = spanning(row, ahead.take());
      is_joined = is_whole(row);
    }
    if (is_joined) {
      row_ = row;
      lines_ = ahead;
    }
  }
  // Nothing marks the end of the last cell. After a job's name, a stray line is more likely to be damage.
  if (layout_.columns.back().shape != CellShape::prose) return;
  while (!lines_.rest.empty() && !begins_row(lines_.peek())) lines_.take();
}

bool Listing::is_whole(std::string_view row) const {
  try {
    return !ways_to_read(layout_, layout_.pieces(row)).empty();
  } catch (const BadInput&) {
    return true;  // It is reported when it is read.
  }
}

/// Whether it has a piece for every column, or reads well as far as a cell that a line break may have ended.
bool Listing::begins_row(std::string_view line) const {
  const std::vector<std::string_view> pieces = layout_.pieces(line);
  if (pieces.size() >= layout_.columns.size()) return true;
  TableLayout start = layout_;
  start.columns.erase(std::ranges::find_if(start.columns, is_users_column) + 1, start.columns.end());
  try {
    return pieces.size() > 1 && !ways_to_read(start, pieces).empty();
  } catch (const BadInput&) {
    return true;
  }
}

std::vector<std::vector<TableCell>> Listing::separated_readings() const {
  std::vector<std::string_view> pieces = layout_.pieces(row_);
  const std::size_t count = pieces.size();
  const std::size_t width = layout_.columns.size();
  const auto as_they_are = [&] {
    std::vector<TableCell> cells;
    cells.reserve(width);
    for (const std::string_view piece : pieces) cells.push_back({piece});
    return std::vector<std::vector<TableCell>>{cells};
  };
  if (count == width) return as_they_are();
  if (auto ways = ways_to_read(layout_, pieces); !ways.empty()) return ways;
  while (pieces.size() > width && trim(pieces.back()).empty()) pieces.pop_back();
  if (pieces.size() == width) return as_they_are();
  if (auto ways = ways_to_read(layout_, pieces); !ways.empty()) return ways;
  const std::string_view doubt = count < width ? "" : ", and its values do not show which holds the separator ";
  throw BadInput{fmt::format("this row has {} cells, but the header has {}{}{}", count, width, doubt,
                             doubt.empty() ? "" : in_quotes(layout_.separator))};
}

std::vector<Listing::Row> Listing::readings() const {
  if (quoted_) {
    std::vector<TableCell> cells;
    for (const std::string& cell : quoted_->cells()) cells.push_back({cell});
    return {Row{*this, std::move(cells)}};
  }
  if (layout_.kind == TableLayout::Kind::fixed) return {Row{*this, layout_.fields(row_)}};
  std::vector<Row> rows;
  for (std::vector<TableCell>& cells : separated_readings()) rows.push_back(Row{*this, std::move(cells)});
  return rows;
}

void Listing::for_each(const std::function<void(const Row&)>& visit) {
  while (next()) {
    try {
      const std::vector<Row> rows = readings();
      if (rows.size() > 1) {
        throw BadInput{fmt::format("a cell holds the separator {}, and it is not clear which", in_quotes(separator()))};
      }
      visit(rows.front());
    } catch (const BadInput& mistake) {
      refuse_at(place_, mistake.what());
    }
  }
}

}  // namespace allot::slurm
