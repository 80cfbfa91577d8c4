// A table as Slurm's commands print it, or as a spreadsheet saves that.
//
// Slurm quotes nothing, so a job's name or command may hold the separator or a line break. Such a row can be read in
// several ways, and only its values tell which is right.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv.hpp"
#include "formats/scanner.hpp"
#include "model/errors.hpp"
#include "slurm_output/table/layout.hpp"

namespace allot::slurm {

/// What a command of Slurm's printed, and the name that messages give it.
struct Source {
  std::string name;
  std::string text;
};

/// Columns that say the same, the best first. In lower case, without spaces.
using ColumnNames = std::initializer_list<std::string_view>;

class Listing {
 public:
  class Row {
   public:
    /// With the spaces around it. Empty if there is no such column.
    [[nodiscard]] std::string_view raw(std::string_view column) const;
    /// The first of these that is not empty.
    [[nodiscard]] std::string_view text(ColumnNames columns) const;
    /// Whether the cell that `text` gives was too long for its field. It then ends in '+'.
    [[nodiscard]] bool is_cut(ColumnNames columns) const;

    /// A mistake names the column. A cell that is cut is one.
    template <typename Parse>
    [[nodiscard]] auto get(ColumnNames columns, const Parse& parse) const {
      try {
        if (is_cut(columns)) refuse_cut(text(columns));
        return parse(text(columns));
      } catch (const BadInput& mistake) {
        refuse(columns, mistake.what());
      }
    }

   private:
    friend Listing;

    Row(const Listing& listing, std::vector<TableCell> cells) : listing_{&listing}, cells_{std::move(cells)} {}
    [[noreturn]] void refuse(ColumnNames columns, std::string_view problem) const;
    [[noreturn]] static void refuse_cut(std::string_view cell);
    [[nodiscard]] TableCell cell(ColumnNames columns) const;

    const Listing* listing_;
    std::vector<TableCell> cells_;
  };

  /// The header is the early line with one of the `keys`. If there is none, the refusal recommends `command`.
  Listing(const Source& source, ColumnNames keys, std::string_view command);

  [[nodiscard]] bool has(ColumnNames columns) const;
  /// Moves to the next row, past blank ones and repeated headers. False at the end.
  bool next();
  [[nodiscard]] const std::string& separator() const { return layout_.separator; }
  [[nodiscard]] Place place() const { return place_; }
  /// The ways to fit the row's cells to the columns, which last until `next`. Throws BadInput if there is none.
  [[nodiscard]] std::vector<Row> readings() const;

  /// Visits every row. A mistake gets its place, and a row with several readings is one.
  void for_each(const std::function<void(const Row&)>& visit);

 private:
  /// The text that is left, by lines.
  struct Lines {
    std::string_view rest;
    int next_number = 1;

    [[nodiscard]] std::string_view peek() const;
    std::string_view take();
  };

  bool next_quoted();
  bool takes_header(std::string_view line);
  void join_fields();
  void join_pieces();
  [[nodiscard]] bool is_whole(std::string_view row) const;
  [[nodiscard]] bool begins_row(std::string_view line) const;
  [[nodiscard]] std::vector<std::vector<TableCell>> separated_readings() const;

  std::vector<std::string_view> keys_;
  std::string plain_text_;
  Lines lines_;
  Place place_;
  TableLayout layout_;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::optional<CsvReader> quoted_;
  std::string_view row_;
};

}  // namespace allot::slurm
