#include "formats/csv.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/notation/readings.hpp"
#include "formats/scanner.hpp"

namespace allot {
namespace {

constexpr std::string_view separators = ",;\t|";
constexpr std::string_view line_ends = "\r\n";
constexpr int max_lines_above_header = 50;
constexpr std::size_t max_columns = 16'384;

/// How many of the `required` columns a line would have, as a header with this separator.
std::ptrdiff_t count_columns(std::string_view line, char separator, std::span<const std::string_view> required) {
  constexpr std::size_t longest_header = max_columns * 16;
  std::vector<std::string> found;
  for (const std::string_view cell : split(line.substr(0, longest_header), {&separator, 1})) {
    found.push_back(column_meant(column_name(cell), required));
  }
  return std::ranges::count_if(required, [&](std::string_view name) { return std::ranges::count(found, name) > 0; });
}

/// A formula does, and so does what looks like a guarded one, so that it reads back as it was.
bool needs_a_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" '");
  return first != std::string_view::npos && std::string_view{"=+-@\t\r\n"}.find(text[first]) != std::string_view::npos;
}

}  // namespace

std::string column_name(std::string_view cell) {
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = trim(cell.substr(1, cell.size() - 2));
  std::string name = absl::AsciiStrToLower(with_plain_spaces(cell));
  std::ranges::replace_if(name, absl::ascii_isspace, ' ');  // A spreadsheet's heading may be on two lines.
  absl::RemoveExtraAsciiWhitespace(&name);
  std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

CsvReader::CsvReader(std::string_view text, std::string_view file, std::span<const std::string_view> required)
    : rest_{text}, file_{file} {
  find_header(required);
  read_row();
  for (const std::string& cell : cells_) columns_.push_back(column_meant(column_name(cell), required));
  std::vector<std::string_view> missing;
  for (const std::string_view name : required) {
    if (std::ranges::count(columns_, name) == 0) missing.push_back(name);
  }
  if (!missing.empty()) {
    refuse_at(place(), fmt::format("the header has no column '{}'; it needs {}", fmt::join(missing, "' or '"),
                                   fmt::join(required, ", ")));
  }
}

void CsvReader::find_header(std::span<const std::string_view> required) {
  std::ptrdiff_t most = 0;
  for (CsvReader ahead = *this; ahead.next_line_ <= max_lines_above_header && most < std::ssize(required);) {
    const std::string_view line = ahead.rest_.substr(0, ahead.rest_.find_first_of(line_ends));
    for (const char separator : separators) {
      if (const std::ptrdiff_t count = count_columns(line, separator, required); count > most) {
        most = count;
        *this = ahead;
        separator_ = separator;
      }
    }
    ahead.rest_.remove_prefix(line.size());
    if (!ahead.take_line_end()) break;
  }
}

bool CsvReader::next() {
  while (!rest_.empty()) {
    read_row();
    const std::size_t count = cells_.size();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    if (cells_.empty()) continue;
    if (cells_.size() > columns_.size()) {
      refuse_at(place(), fmt::format("this row has {} cells, but the header has {}; quote any cell that holds a '{}'",
                                     count, columns_.size(), separator_));
    }
    overhangs_ = count > columns_.size();
    cells_.resize(columns_.size());
    return true;
  }
  return false;
}

void CsvReader::read_row() {
  row_line_ = next_line_;
  cells_.clear();
  cells_.push_back(read_cell());
  while (rest_.starts_with(separator_)) {
    if (cells_.size() == max_columns) refuse_at(place(), fmt::format("this row has more than {} cells", max_columns));
    rest_.remove_prefix(1);
    cells_.push_back(read_cell());
  }
  take_line_end();
}

std::string CsvReader::read_cell() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  const bool is_quoted = rest_.starts_with('"');
  const std::string quoted = is_quoted ? read_quoted() : "";
  const auto ends_cell = [&](char letter) { return letter == separator_ || letter == '\n' || letter == '\r'; };
  const std::string_view plain{rest_.begin(), std::ranges::find_if(rest_, ends_cell)};
  rest_.remove_prefix(plain.size());
  if (is_quoted && !trim(plain).empty()) {
    refuse_at(place(),
              "a cell goes on after its closing quote; close each quote, and double one that is part of the text");
  }
  return std::string{trim(is_quoted ? quoted : plain)};
}

std::string CsvReader::read_quoted() {
  std::string text;
  while (true) {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) refuse_at(place(), "a quote is opened and never closed; close it");
    text += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (!rest_.starts_with('"')) break;
    text += '"';
  }
  next_line_ += static_cast<int>(std::ranges::count(text, '\n'));
  return text;
}

bool CsvReader::take_line_end() {
  if (rest_.empty()) return false;
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  ++next_line_;
  return true;
}

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && needs_a_guard(cell) ? cell.substr(1) : cell;
}

std::string csv_text(std::string_view text) {
  if (needs_a_guard(text)) return csv_cell("'" + std::string{text});
  // Some spreadsheets split at these too, and the piece after one could begin a formula.
  if (text.find_first_of(";\t") == std::string_view::npos || text.find_first_of(",\"\r\n") != std::string_view::npos)
    return csv_cell(text);
  return '"' + std::string{text} + '"';
}

std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string{text};
  return fmt::format("\"{}\"", absl::StrReplaceAll(std::string{text}, {{"\"", "\"\""}}));
}

}  // namespace allot
