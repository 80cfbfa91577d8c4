// The ways to deal a row's pieces to the columns, when cells hold the separator.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "slurm_output/table/layout.hpp"

namespace allot::slurm {

/// Every way in which each cell has its column's shape. Cells that no import reads are left empty, so that ways which
/// differ only in those count as one. Throws BadInput if there are too many to try.
std::vector<std::vector<TableCell>> ways_to_read(const TableLayout& layout, std::span<const std::string_view> pieces);

}  // namespace allot::slurm
