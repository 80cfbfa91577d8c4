#include "slurm_output/table/columns.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <tuple>

#include <absl/strings/ascii.h>

#include "formats/csv.hpp"
#include "formats/scanner.hpp"
#include "formats/values.hpp"
#include "model/errors.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {
namespace {

/// Of sacct 17.11 to 26.05, and those of the other commands that an import reads or that hold spaces.
const std::map<std::string_view, CellShape>& known_columns() {
  static const auto columns = [] {
    std::map<std::string_view, CellShape> all;
    const auto list = [&](CellShape shape, std::string_view keys) {
      for (const std::string_view key : split(keys, " ")) all.emplace(key, shape);
    };
    list(CellShape::job_name, "jobname");
    list(CellShape::prose,
         "admincomment comment container extra reason stderr stdin stdout submitline systemcomment "
         "wckey");
    list(CellShape::path, "workdir");
    list(CellShape::constraint, "constraints licenses");
    list(CellShape::id, "jobid jobidraw");
    list(CellShape::state, "state");
    list(CellShape::moment, "eligible end start submit");
    list(CellShape::elapsed, "elapsed");
    list(CellShape::clock,
         "avecpu cputime mincpu planned plannedcpu reserved resvcpu suspended systemcpu timelimit totalcpu "
         "usercpu");
    list(CellShape::number,
         "alloccpus allocnodes associd averss avevmsize consumedenergy consumedenergyraw cputimeraw dbindex elapsedraw "
         "gid maxrss maxvmsize ncpus nnodes ntasks plannedcpuraw priority qosraw reqcpus reqmem reqnodes reservationid "
         "restarts resvcpuraw segmentsize timelimitraw uid wckeyid");
    list(CellShape::exit_code, "derivedexitcode exitcode");
    list(CellShape::tres, "alloctres grptres reqtres");
    list(CellShape::name,
         "account cluster cpus fairshare group memory parentname parname qos rawshares reservation share shares user");
    list(CellShape::nodes, "hostnames nodelist");
    list(CellShape::partitions, "partition");
    list(CellShape::gres, "allocgres gres reqgres");
    return all;
  }();
  return columns;
}

bool is_made_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

bool begins_with_digit(std::string_view text) { return !text.empty() && absl::ascii_isdigit(text.front()); }

/// "UNLIMITED" or "Partition_Limit".
bool stands_for_a_limit(std::string_view cell) {
  return !cell.empty() &&
         std::ranges::count(
             std::initializer_list<std::string_view>{"UNLIMITED", "Partition_Limit", "INVALID", "NOT_SET"}, cell) > 0;
}

/// "4", "1.50K" or "4Gn".
bool is_amount(std::string_view text) {
  return begins_with_digit(text) && is_made_of(text.substr(0, text.find_last_not_of("KMGTPnc?") + 1), "0123456789.");
}

/// "7", "7_3", "7+1" or "7_[1-9%2]", and any step of these.
bool is_job_id(std::string_view cell, std::string_view separator) {
  const std::size_t point = std::min(cell.find('.'), cell.size());
  if (const std::size_t open = cell.find("_["); open < point) {
    return is_amount(cell.substr(0, open)) && cell.ends_with(']') &&
           is_made_of(cell.substr(open + 2), "0123456789-,:%.]");
  }
  return begins_with_digit(cell) && is_made_of(cell.substr(0, point), "0123456789_+") &&
         cell.substr(std::min(point + 1, cell.size())).find(separator) == std::string_view::npos;
}

bool is_state(std::string_view cell) {
  const std::size_t by = std::min(cell.find(" by "), cell.size());
  return !cell.empty() && is_made_of(cell.substr(0, by), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") &&
         (by == cell.size() || is_amount(cell.substr(by + 4)));
}

bool is_moment(std::string_view cell) {
  constexpr std::size_t shortest = 8;
  constexpr std::size_t longest = 40;
  if (cell.size() < shortest || cell.size() > longest || !begins_with_digit(cell))
    return !cell.empty() && is_absent(cell);
  try {
    std::ignore = parse_time(cell, Zone{});
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

/// "1-02:03:04", or "03:04.500" for less than an hour of CPU time.
bool is_clock(std::string_view cell) {
  if (!begins_with_digit(cell)) return is_absent(cell) || stands_for_a_limit(cell);
  const auto colons = std::ranges::count(cell, ':');
  return is_made_of(cell, "0123456789:-.") && std::ranges::count(cell, '-') <= 1 && absl::ascii_isdigit(cell.back()) &&
         colons == (cell.find('.') == std::string_view::npos ? 2 : 1);
}

bool is_tres(std::string_view cell, std::string_view separator) {
  if (cell.empty()) return true;
  return std::ranges::all_of(split(cell, ","), [&](std::string_view item) {
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos || !is_amount(item.substr(equals + 1))) return false;
    // Only a resource's own name, as in "gres/gpu:a100-80g", has punctuation.
    const std::string_view kind = item.substr(0, std::min(equals, item.find('/')));
    return !kind.empty() && std::ranges::all_of(kind, absl::ascii_isalpha) &&
           (is_made_of(separator, "/:-_.=") || item.find(separator) == std::string_view::npos);
  });
}

bool is_list_of_names(std::string_view cell, std::string_view separator) {
  return cell.find_first_of(":=/ ") == std::string_view::npos &&
         (cell.find(separator) == std::string_view::npos || is_made_of(separator, ",-_."));
}

/// A bar means "or" there, and has a feature on each side.
bool is_constraint(std::string_view cell) {
  return !cell.starts_with('|') && !cell.ends_with('|') && cell.find("||") == std::string_view::npos;
}

}  // namespace

std::string column_key(std::string_view heading) {
  std::string key = column_name(trim(heading));
  std::erase(key, '_');
  return key;
}

std::optional<CellShape> shape_of(std::string_view key) {
  const auto found = known_columns().find(key);
  return found == known_columns().end() ? std::nullopt : std::optional{found->second};
}

std::string completed_key(std::string key) {
  const auto& columns = known_columns();
  const auto shortest = columns.lower_bound(key);
  if (key.empty() || shortest == columns.end() || !shortest->first.starts_with(key)) return key;
  for (auto other = shortest; other != columns.end() && other->first.starts_with(key); ++other) {
    if (!other->first.starts_with(shortest->first)) return key;
  }
  return std::string{shortest->first};
}

bool is_read(CellShape shape) {
  return shape == CellShape::job_name || (!is_typed_by_user(shape) && shape != CellShape::other);
}

std::string_view ungrouped(std::string_view number) {
  Scanner scan{number};
  if (scan.digits(1, 3) && scan.take('.') && scan.digits(3, 3) && scan.done()) {
    refuse_value(number, "may have a point between its thousands; write it without");
  }
  return number;
}

bool fits_shape(CellShape shape, std::string_view cell, std::string_view separator) {
  if (shape == CellShape::job_name || shape == CellShape::prose) return true;
  const bool is_split = cell.find(separator) != std::string_view::npos;
  if (!is_typed_by_user(shape) && cell.find('\n') != std::string_view::npos) return false;
  cell = trim(cell);
  switch (shape) {
    case CellShape::path:
      return cell.empty() ? !is_split : cell.starts_with('/');
    case CellShape::constraint:
      return is_constraint(cell);
    case CellShape::id:
      return is_job_id(cell, separator);
    // sinfo's states are in lower case.
    case CellShape::state:
      return is_state(cell) || (!is_split && !cell.empty() && absl::ascii_islower(cell.front()));
    case CellShape::moment:
      return is_moment(cell);
    case CellShape::elapsed:
      return begins_with_digit(cell) && is_clock(cell);
    case CellShape::clock:
      return is_clock(cell) || cell == "infinite";
    case CellShape::number:
      return is_amount(cell) || is_absent(cell) || stands_for_a_limit(cell);
    case CellShape::exit_code:
      return cell.empty() || (is_made_of(cell, "0123456789:") && std::ranges::count(cell, ':') == 1);
    case CellShape::tres:
      return is_tres(cell, separator);
    case CellShape::name:
      return !is_split || is_made_of(separator, "-_.");
    case CellShape::nodes:
      return cell == "None assigned" || (!cell.empty() && is_list_of_names(cell, separator));
    case CellShape::partitions:
      return is_list_of_names(cell, separator);
    default:
      return !is_split || is_made_of(separator, ",-_.:/=");
  }
}

}  // namespace allot::slurm
