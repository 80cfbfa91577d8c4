#include "slurm_output/table/layout.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>

#include "formats/scanner.hpp"

namespace allot::slurm {
namespace {

constexpr std::size_t longest_separator = 32;
constexpr std::size_t longest_header = 65'536;

/// Whether the comma between two pieces is one of "n[1,3]" or of "cpu=1,node=1".
bool belong_together(std::string_view left, std::string_view right) {
  constexpr std::size_t longest_list = 4096;
  if (left.size() >= longest_list) return false;
  if (std::ranges::count(left, '[') > std::ranges::count(left, ']')) {
    return !right.empty() && absl::ascii_isdigit(right.front());
  }
  const std::size_t equals = right.find('=');
  if (equals == std::string_view::npos || (!left.starts_with("billing=") && !left.starts_with("cpu="))) return false;
  const auto has_key = [&](std::string_view item) { return item.starts_with(right.substr(0, equals + 1)); };
  return std::ranges::none_of(split(left, ","), has_key);
}

TableLayout::Column column_for(std::string key) {
  const CellShape shape = shape_of(key).value_or(CellShape::other);
  return {.key = std::move(key), .shape = shape};
}

TableLayout fixed_layout(std::string_view header, std::string_view ruler) {
  TableLayout layout{.kind = TableLayout::Kind::fixed, .separator = " "};
  for (std::size_t start = 0; start < ruler.size() && ruler[start] == '-';) {
    const std::size_t width = std::min(ruler.find(' ', start), ruler.size()) - start;
    const std::string_view heading = header.substr(std::min(start, header.size()), width);
    // A heading that is too long for its field is cut without a mark.
    const std::string key = column_key(heading);
    TableLayout::Column& column =
        layout.columns.emplace_back(column_for(trim(heading).size() == width ? completed_key(key) : key));
    column.width = width;
    column.is_left_aligned = !heading.starts_with(' ');
    start += width + 1;
  }
  return layout;
}

/// Only sacct can be asked for a delimiter with spaces. Any others are padding.
bool spaces_are_exact(std::string_view header) {
  return absl::AsciiStrToLower(std::string{header}).find("jobid") != std::string::npos &&
         header.find("  ") == std::string_view::npos;
}

TableLayout separated_layout(std::string_view header, std::string_view separator) {
  TableLayout layout{.separator = std::string{separator}};
  if (separator == " " && !spaces_are_exact(header)) layout.kind = TableLayout::Kind::spaced;
  std::vector<TableLayout::Column> columns;
  for (const std::string_view heading : layout.pieces(header)) columns.push_back(column_for(column_key(heading)));
  for (; !columns.empty() && columns.back().key.empty(); columns.pop_back()) ++layout.last_separators;
  layout.columns = std::move(columns);
  return layout;
}

/// The usual ones first, and then whatever stands beside a key.
std::vector<std::string_view> possible_separators(std::string_view header, std::span<const std::string_view> keys) {
  std::vector<std::string_view> all{"|", ",", ";", "\t", " "};
  const std::size_t usual = all.size();
  const std::string lower = absl::AsciiStrToLower(std::string{header});
  for (const std::string_view key : keys) {
    const std::size_t start = lower.find(key);
    if (start == std::string::npos) continue;
    for (std::size_t size = 1; size <= longest_separator; ++size) {
      all.push_back(header.substr(start + key.size(), size));
      if (size <= start) all.push_back(header.substr(start - size, size));
    }
  }
  if (!spaces_are_exact(header)) {
    for (std::string_view& separator : std::span{all}.subspan(usual)) separator = trim(separator);
  }
  std::erase(all, "");
  return all;
}

bool has_key_column(const TableLayout& layout, std::span<const std::string_view> keys) {
  return std::ranges::find_first_of(layout.columns, keys, {}, &TableLayout::Column::key) != layout.columns.end();
}

/// The more of Slurm's columns and the fewer others, the likelier. Then ", " goes before ",", if a row has it too.
std::tuple<std::ptrdiff_t, std::ptrdiff_t, std::size_t> likelihood(const TableLayout& layout, std::string_view row) {
  const bool is_in_row = layout.pieces(row).size() >= layout.columns.size() && row.find('"') == std::string_view::npos;
  const auto is_known = [](const TableLayout::Column& column) { return column.shape != CellShape::other; };
  return {std::ranges::count_if(layout.columns, is_known), -std::ssize(layout.columns),
          is_in_row ? layout.separator.size() : 0};
}

/// A pasted session begins with the command, whose list of columns looks like a header.
bool is_command_line(std::string_view line) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"sacct ", "sacctmgr ", "sinfo ", "sshare "},
                             [&](std::string_view command) { return line.find(command) != std::string_view::npos; });
}

}  // namespace

std::vector<std::string_view> TableLayout::pieces(std::string_view row) const {
  std::vector<std::string_view> all;
  for (std::size_t start = 0; start <= row.size();) {
    const std::string_view piece = row.substr(start, row.find(separator, start) - start);
    start += piece.size() + separator.size();
    if (separator == "," && !all.empty() && belong_together(all.back(), piece)) {
      all.back() = {all.back().begin(), piece.end()};
    } else if (kind != Kind::spaced || !piece.empty()) {
      all.push_back(piece);
    }
  }
  for (std::size_t left = last_separators; left > 0 && all.size() > columns.size() && trim(all.back()).empty();
       --left) {
    all.pop_back();
  }
  return all;
}

std::vector<TableCell> TableLayout::fields(std::string_view row) const {
  std::vector<TableCell> cells;
  for (const Column& column : columns) {
    // Text is cut to its field, but a number or a time span pushes the rest of the row along.
    const std::string_view text = row.substr(0, row.find(' ', column.width));
    row.remove_prefix(std::min(text.size() + 1, row.size()));
    const std::string_view cell = column.is_left_aligned ? text : trim(text);
    cells.push_back({cell, cell.size() >= column.width && cell.ends_with('+')});
  }
  return cells;
}

std::size_t TableLayout::row_length() const {
  std::size_t length = 0;
  for (const Column& column : columns) length += column.width + 1;
  return length;
}

bool is_ruler(std::string_view line) {
  return line.starts_with('-') && line.find_first_not_of("- ") == std::string_view::npos;
}

std::optional<TableLayout> layout_of(std::string_view line, std::string_view next_line,
                                     std::span<const std::string_view> keys) {
  if (line.size() > longest_header || is_command_line(line)) return std::nullopt;
  next_line = next_line.substr(0, longest_header);
  if (is_ruler(next_line) && trim(next_line).find(' ') != std::string_view::npos) {
    if (TableLayout layout = fixed_layout(line, next_line); has_key_column(layout, keys)) return layout;
  }
  std::optional<TableLayout> best;
  for (const std::string_view separator : possible_separators(line, keys)) {
    TableLayout layout = separated_layout(line, separator);
    if (has_key_column(layout, keys) && std::get<0>(likelihood(layout, next_line)) >= 2 &&
        (!best || likelihood(layout, next_line) > likelihood(*best, next_line))) {
      best = std::move(layout);
    }
  }
  return best;
}

}  // namespace allot::slurm
