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

    /// A mistake names the column.
    template <typename Parse>
    [[nodiscard]] auto get(ColumnNames columns, const Parse& parse) const {
      try {
        return parse(text(columns));
      } catch (const BadInput& mistake) {
        refuse(columns, mistake.what());
      }
    }

   private:
    friend Listing;

    Row(const Listing& listing, std::vector<std::string_view> cells) : listing_{&listing}, cells_{std::move(cells)} {}
    [[noreturn]] void refuse(ColumnNames columns, std::string_view problem) const;

    const Listing* listing_;
    std::vector<std::string_view> cells_;
  };

  /// The header is the early line with one of the `keys`. If there is none, the refusal recommends `command`.
  Listing(const Source& source, ColumnNames keys, std::string_view command);

  [[nodiscard]] bool has(ColumnNames columns) const;
  /// Moves to the next row, past blank ones and repeated headers. False at the end.
  bool next();
  [[nodiscard]] Place place() const { return place_; }
  /// The ways to fit the row's cells to the columns, which last until `next`. Throws BadInput if there is none.
  [[nodiscard]] std::vector<Row> readings() const;

  /// Visits every row in its first reading. A mistake gets its place.
  void for_each(const std::function<void(const Row&)>& visit);

 private:
  bool next_unquoted();
  std::string_view take_line();
  void split_row(std::string_view row);

  std::optional<CsvReader> quoted_;
  std::string_view rest_;
  char separator_ = '|';
  int next_line_ = 1;
  Place place_;
  std::string_view header_;
  std::size_t width_ = 0;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::vector<std::string_view> cells_;
};

}  // namespace allot::slurm
