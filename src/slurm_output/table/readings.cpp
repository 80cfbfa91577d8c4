#include "slurm_output/table/readings.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

constexpr std::size_t most_extra_pieces = 500;
constexpr std::size_t most_ways = 200;
/// A time has the most separators of Slurm's own values, but for lists.
constexpr std::size_t most_pieces_of_a_value = 4;

bool is_list(CellShape shape) {
  return shape == CellShape::id || shape == CellShape::tres || shape == CellShape::nodes ||
         shape == CellShape::partitions || shape == CellShape::gres || shape == CellShape::other;
}

class Dealer {
 public:
  /// The cells of some last columns, from the very last backwards.
  using Way = std::vector<std::string_view>;

  Dealer(const TableLayout& layout, std::span<const std::string_view> pieces) : layout_{&layout}, pieces_{pieces} {}

  /// The ways to deal the pieces from `first` on to the columns from `column` on.
  const std::vector<Way>& ways(std::size_t column, std::size_t first) {
    const auto [place, is_new] = known_.try_emplace({column, first});
    std::vector<Way>& all = place->second;
    if (!is_new) return all;
    const std::size_t columns_left = layout_->columns.size() - column;
    if (columns_left == 0) {
      if (first == pieces_.size()) all.emplace_back();
      return all;
    }
    const CellShape shape = layout_->columns[column].shape;
    std::size_t most = pieces_.size() - first - (columns_left - 1);
    if (!is_typed_by_user(shape) && !is_list(shape)) most = std::min(most, most_pieces_of_a_value);
    for (std::size_t count = 1; count <= most; ++count) {
      const std::string_view cell{pieces_[first].begin(), pieces_[first + count - 1].end()};
      if (!fits_shape(shape, cell, layout_->separator)) continue;
      for (Way way : ways(column + 1, first + count)) {
        way.push_back(is_read(shape) ? cell : "");
        if (std::ranges::find(all, way) == all.end()) all.push_back(std::move(way));
      }
      if (all.size() > most_ways) refuse();
    }
    return all;
  }

  [[noreturn]] void refuse() const {
    throw BadInput{
        fmt::format("its cells hold the separator {} too often to tell them apart", in_quotes(layout_->separator))};
  }

 private:
  const TableLayout* layout_;
  std::span<const std::string_view> pieces_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Way>> known_;
};

}  // namespace

std::vector<std::vector<TableCell>> ways_to_read(const TableLayout& layout, std::span<const std::string_view> pieces) {
  if (pieces.size() < layout.columns.size()) return {};
  Dealer dealer{layout, pieces};
  if (pieces.size() > layout.columns.size() + most_extra_pieces) dealer.refuse();
  std::vector<std::vector<TableCell>> rows;
  for (const Dealer::Way& way : dealer.ways(0, 0)) {
    std::vector<TableCell>& row = rows.emplace_back();
    for (const std::string_view cell : way) row.push_back({cell});
    std::ranges::reverse(row);
  }
  return rows;
}

}  // namespace allot::slurm
