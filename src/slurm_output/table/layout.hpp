// How a table's lines divide into cells, as its header shows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "slurm_output/table/columns.hpp"

namespace allot::slurm {

struct TableCell {
  std::string_view text;
  bool is_cut = false;  ///< It was too long for its field, and ends in Slurm's '+'.
};

struct TableLayout {
  enum class Kind : std::uint8_t {
    separated,  ///< With --parsable, or saved by a spreadsheet.
    spaced,     ///< By runs of spaces, as sinfo prints.
    fixed,      ///< In fields, which a line of dashes shows.
  };

  struct Column {
    std::string key;
    CellShape shape = CellShape::other;
    std::size_t width = 0;  ///< Of a field, in bytes.
    bool is_left_aligned = true;
  };

  Kind kind = Kind::separated;
  std::string separator;
  std::vector<Column> columns;
  std::size_t last_separators = 0;  ///< After the header's last column. A row may have as many.

  /// The texts between a line's separators. They are its cells unless one of them holds a separator.
  [[nodiscard]] std::vector<std::string_view> pieces(std::string_view row) const;
  /// Of a fixed layout.
  [[nodiscard]] std::vector<TableCell> fields(std::string_view row) const;
  [[nodiscard]] std::size_t row_length() const;
};

bool is_ruler(std::string_view line);

/// Nothing unless `line` is a header with one of the `keys`. The separator may be any text, as with sacct --delimiter.
std::optional<TableLayout> layout_of(std::string_view line, std::string_view next_line,
                                     std::span<const std::string_view> keys);

}  // namespace allot::slurm
