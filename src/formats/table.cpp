#include "formats/table.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/text.hpp"

namespace allot {
namespace {

/// The columns that text takes on a terminal. fmt knows which characters are wide, and tells only by its padding.
std::size_t width_of(std::string_view text) {
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size() + 1) - text.size();
  return text.size() + 1 - padding;
}

bool is_figure(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.empty() || (absl::ascii_isdigit(cell.front()) && cell.find(' ') == std::string_view::npos);
}

}  // namespace

Table::Table(std::vector<std::string> headings) : has_headings_{true} { add(std::move(headings)); }

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

bool Table::holds_figures(std::size_t column) const {
  const auto body = std::span{rows_}.subspan(has_headings_ ? 1 : 0);
  return std::ranges::all_of(body, [&](const auto& row) { return column >= row.size() || is_figure(row[column]); });
}

std::string Table::render() const {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::vector<bool> to_the_right(widths.size());
  for (std::size_t i = 0; i < widths.size(); ++i) to_the_right[i] = holds_figures(i);

  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += (to_the_right[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + '\n';
  }
  return text;
}

}  // namespace allot
