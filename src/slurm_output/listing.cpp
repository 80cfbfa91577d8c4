#include "slurm_output/listing.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/core.h>

namespace allot::slurm {
namespace {

/// Columns whose text may hold a line break, and those that may hold a separator.
constexpr auto prose = std::to_array<std::string_view>({"submitline", "comment", "admincomment", "systemcomment"});
constexpr auto free_text = std::to_array<std::string_view>(
    {"jobname", "constraints", "submitline", "comment", "admincomment", "systemcomment", "workdir", "extra"});
constexpr auto comma_lists = std::to_array<std::string_view>({"nodelist", "partition", "gres", "reqgres", "allocgres"});

std::optional<CsvReader> find_header(const Source& source, ColumnNames keys) {
  for (const std::string_view key : keys) {
    try {
      return CsvReader{source.text, source.name, {&key, 1}};
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): another key may be there.
    }
  }
  return std::nullopt;
}

std::string_view spanning(std::string_view first, std::string_view last) { return {first.begin(), last.end()}; }

/// With the cell at `index` and `more` after it made one.
std::vector<std::string_view> joined(std::vector<std::string_view> cells, std::size_t index, std::size_t more) {
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(index);
  const auto last = first + static_cast<std::ptrdiff_t>(more);
  *first = spanning(*first, *last);
  cells.erase(first + 1, last + 1);
  return cells;
}

/// Whether the comma between two cells is one of "n[1,3]" or of "cpu=1,node=1".
bool belong_together(std::string_view left, std::string_view right) {
  if (std::ranges::count(left, '[') > std::ranges::count(left, ']')) return true;
  const std::size_t equals = right.find('=');
  if (equals == std::string_view::npos || (!left.starts_with("billing=") && !left.starts_with("cpu="))) return false;
  const auto has_key = [&](std::string_view item) { return item.starts_with(right.substr(0, equals + 1)); };
  return std::ranges::none_of(split(left, ","), has_key);
}

}  // namespace

std::string_view Listing::Row::raw(std::string_view column) const {
  const auto found = listing_->columns_.find(column);
  return found == listing_->columns_.end() ? "" : cells_[found->second];
}

std::string_view Listing::Row::text(ColumnNames columns) const {
  for (const std::string_view column : columns) {
    if (const std::string_view cell = trim(raw(column)); !cell.empty()) return cell;
  }
  return "";
}

void Listing::Row::refuse(ColumnNames columns, std::string_view problem) const {
  const auto* used = std::ranges::find_if(columns, [&](std::string_view column) { return !text({column}).empty(); });
  throw BadInput{fmt::format("{}: {}", used == columns.end() ? *columns.begin() : *used, problem)};
}

Listing::Listing(const Source& source, ColumnNames keys, std::string_view command)
    : quoted_{find_header(source, keys)}, rest_{source.text}, place_{source.name} {
  if (!quoted_) {
    refuse_at(place_, fmt::format("no header with the column {} and a separator; export it with\n  {}", *keys.begin(),
                                  command));
  }
  for (std::string name : quoted_->columns()) {
    std::erase(name, '_');
    if (!name.empty()) columns_.emplace(std::move(name), width_);
    ++width_;
  }
  separator_ = quoted_->separator();
  place_ = quoted_->place();
  while (next_line_ <= quoted_->place().line) header_ = take_line();
  const bool quotes_cells = separator_ != '|' && rest_.find(std::string{separator_, '"'}) != std::string_view::npos;
  if (!quotes_cells && header_.find('"') == std::string_view::npos) quoted_.reset();
}

bool Listing::has(ColumnNames columns) const {
  return std::ranges::any_of(columns, [&](std::string_view column) { return columns_.contains(column); });
}

bool Listing::next() {
  if (!quoted_) return next_unquoted();
  if (!quoted_->next()) return false;
  place_ = quoted_->place();
  cells_.assign(quoted_->cells().begin(), quoted_->cells().end());
  return true;
}

bool Listing::next_unquoted() {
  std::size_t first_prose = width_;
  for (const std::string_view name : prose) {
    if (const auto found = columns_.find(name); found != columns_.end()) {
      first_prose = std::min(first_prose, found->second);
    }
  }
  const auto count_cells = [&](std::string_view text) -> std::size_t {
    return std::ranges::count(text, separator_) + 1;
  };
  while (!rest_.empty()) {
    place_.line = next_line_;
    std::string_view row = take_line();
    if (row == header_ || row.find_first_not_of(std::string{separator_, ' '}) == std::string_view::npos) continue;
    // A line that does not get as far as the first column of prose begins no row.
    while (first_prose < width_ && !rest_.empty() &&
           count_cells(rest_.substr(0, rest_.find_first_of("\r\n"))) <= first_prose) {
      row = spanning(row, take_line());
    }
    split_row(row);
    return true;
  }
  return false;
}

std::string_view Listing::take_line() {
  const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  ++next_line_;
  return line;
}

void Listing::split_row(std::string_view row) {
  cells_.clear();
  for (std::size_t start = 0; start <= row.size();) {
    const std::string_view cell = row.substr(start, row.find(separator_, start) - start);
    start += cell.size() + 1;
    constexpr std::size_t longest_list = 4096;
    if (separator_ == ',' && !cells_.empty() && cells_.back().size() < longest_list &&
        belong_together(cells_.back(), cell)) {
      cells_.back() = spanning(cells_.back(), cell);
    } else {
      cells_.push_back(cell);
    }
  }
}

std::vector<Listing::Row> Listing::readings() const {
  const auto fitted = [&](std::vector<std::string_view> cells) {
    cells.resize(width_);
    return Row{*this, std::move(cells)};
  };
  const auto is_within = [&](const auto& column) { return column.second < cells_.size(); };
  if (cells_.size() <= width_ && std::ranges::all_of(columns_, is_within)) return {fitted(cells_)};

  std::vector<std::size_t> loose;
  for (const auto& [name, index] : columns_) {
    const bool is_list = separator_ == ',' && std::ranges::count(comma_lists, name) > 0;
    if (cells_.size() > width_ && (is_list || std::ranges::count(free_text, name) > 0)) loose.push_back(index);
  }
  std::ranges::sort(loose);
  const std::size_t extra = cells_.size() - width_;
  std::vector<Row> rows;
  rows.reserve(loose.size());
  for (const std::size_t index : loose) rows.push_back(fitted(joined(cells_, index, extra)));
  // Two may hold one, as when a name is in the job's command line too.
  constexpr std::size_t most_shared = 16;
  for (auto left = loose.begin(); left != loose.end() && extra <= most_shared; ++left) {
    for (const std::size_t right : std::span{left + 1, loose.end()}) {
      for (std::size_t some = 1; some < extra; ++some) {
        rows.push_back(fitted(joined(joined(cells_, *left, some), right, extra - some)));
      }
    }
  }
  if (rows.empty()) throw BadInput{fmt::format("this row has {} cells, but the header has {}", cells_.size(), width_)};
  return rows;
}

void Listing::for_each(const std::function<void(const Row&)>& visit) {
  while (next()) {
    try {
      visit(readings().front());
    } catch (const BadInput& mistake) {
      refuse_at(place_, mistake.what());
    }
  }
}

}  // namespace allot::slurm
