// The cells of a reader's present row, respelled for the parsers of values.hpp. A cell that can be read in two ways is
// read as the user has said, or else as the table's other cells show. Failing both, it is BadInput that names the
// flag.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv.hpp"
#include "formats/notation/notation.hpp"

namespace allot {

class PlainCells {
 public:
  /// `csv` is at its header.
  PlainCells(const CsvReader& csv, const Notation& notation) : csv_{csv}, start_{csv}, notation_{notation} {}

  /// By the word that stands for its value in help. All but "N", "BOOL", "DURATION" and "TIME" are text, and stay.
  std::string as(std::string_view value, std::size_t column);
  std::string number(std::size_t column);
  std::string duration(std::size_t column);
  std::string time(std::size_t column);

 private:
  /// Which of two notations some cell needs.
  using Needs = std::bitset<2>;

  struct Clues {
    Needs order;                 ///< Of the whole table.
    std::vector<Needs> decimal;  ///< Of each column, since a name may look like a number.
  };

  /// Reads the whole table, the first time.
  const Clues& clues();

  const CsvReader& csv_;
  CsvReader start_;
  Notation notation_;
  std::optional<Clues> clues_;
};

}  // namespace allot
