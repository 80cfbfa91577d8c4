// The columns of sacct, sinfo, sacctmgr and sshare, and what a cell of each looks like.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace allot::slurm {

enum class CellShape : std::uint8_t {
  // Whatever a user typed.
  job_name,
  prose,
  path,
  constraint,
  // What Slurm made.
  id,
  state,
  moment,
  elapsed,
  clock,
  number,
  exit_code,
  tres,
  name,
  nodes,
  partitions,
  gres,
  other,
};

/// A heading in lower case, without spaces or underscores.
std::string column_key(std::string_view heading);

/// Nothing for a column that is not Slurm's, or that is too rare to be listed.
std::optional<CellShape> shape_of(std::string_view key);

/// The column whose heading a narrow field cut to `key`, or `key` if that is not clear.
std::string completed_key(std::string key);

/// Whether a cell may hold any separator, and a line break.
constexpr bool is_typed_by_user(CellShape shape) { return shape <= CellShape::constraint; }

/// Whether an import has any use for such a cell.
bool is_read(CellShape shape);

/// Throws BadInput for "512.000". Slurm prints whole numbers plainly, so that is a spreadsheet's, of unknown meaning.
std::string_view ungrouped(std::string_view number);

/// Whether Slurm could have printed `cell` in such a column of a table with that separator.
bool fits_shape(CellShape shape, std::string_view cell, std::string_view separator);

}  // namespace allot::slurm
