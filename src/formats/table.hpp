// Text in aligned columns, for a terminal. Cells may hold users' text: they are made printable.
// A column goes to the right if all its cells are figures ("12", "-3", "98.5%", "1h30m"), empty or "-".
#pragma once

#include <string>
#include <vector>

namespace allot {

class Table {
 public:
  /// A table without a line of headings.
  Table() = default;
  explicit Table(std::vector<std::string> headings);

  /// A row may be shorter than the others.
  void add(std::vector<std::string> cells);

  /// Each line ends in a newline, and none in a space.
  [[nodiscard]] std::string render() const;

 private:
  [[nodiscard]] bool holds_figures(std::size_t column) const;

  std::vector<std::vector<std::string>> rows_;
  bool has_headings_ = false;
};

}  // namespace allot
