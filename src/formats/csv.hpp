// Reads a table as spreadsheets and scripts save it: any usual separator and line ending, quoted cells, blank rows,
// and a title above the header. Cells lose the spaces around them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "model/source_location.hpp"

namespace allot {

class CsvReader {
 public:
  /// Takes for the header the early row that has most of the `required` columns, and throws BadInput if it lacks one.
  CsvReader(std::string_view text, std::string_view file, std::span<const std::string_view> required);

  /// In lower case, with '_' for a space or a '-'.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] char separator() const { return separator_; }

  /// Moves to the next row that is not blank. False at the end.
  bool next();
  /// As many as there are columns.
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }
  /// Whether the row went on beyond the header, with empty cells.
  [[nodiscard]] bool overhangs() const { return overhangs_; }
  /// Where the row begins; at first, the header.
  [[nodiscard]] Place place() const { return {file_, row_line_}; }
  /// Calls `read`, and puts the row's place and the column's name before any BadInput that it throws.
  template <typename Read>
  auto in_column(std::string_view name, const Read& read) const {  // NOLINT(modernize-use-nodiscard): it may be void.
    try {
      return read();
    } catch (const BadInput& mistake) {
      refuse_at(place(), printable(name) + ": " + mistake.what());
    }
  }

 private:
  void find_header(std::span<const std::string_view> required);
  void read_row();
  std::string read_cell();
  std::string read_quoted();
  bool take_line_end();

  std::string_view rest_;
  std::string_view file_;
  char separator_ = ',';
  bool overhangs_ = false;
  int next_line_ = 1;
  int row_line_ = 1;
  std::vector<std::string> columns_;
  std::vector<std::string> cells_;
};

/// A cell of the header, as `columns` gives it.
std::string column_name(std::string_view cell);

/// A cell for writing, in quotes if it needs them.
std::string csv_cell(std::string_view text);
/// Likewise for users' text, which a spreadsheet must not take for a formula.
std::string csv_text(std::string_view text);
/// Without the apostrophe that `csv_text` put ahead of it.
std::string_view unguarded(std::string_view cell);

}  // namespace allot
