// The part of bill_file.hpp that writes for a terminal.

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "formats/bills/bill_cells.hpp"
#include "formats/bills/bill_file.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"

namespace allot {
namespace {

using Cells = std::vector<std::string>;

std::string title_of(const Bill& bill) {
  const std::string when = fmt::format("from {} until {} {}", bill.zone.format(bill.span.from),
                                       bill.zone.format(bill.span.until), bill.zone.name());
  const std::string closed = bill.closed ? ", closed " + bill.zone.format(*bill.closed) : "";
  const bool goes_on = bill.month && bill.span.until < bill.month->span.until;
  return fmt::format("Bill{}{} in {}, {}{}\n", bill.month ? " for " + bill.month->name() : "", goes_on ? " so far" : "",
                     bill.currency.code, when, closed);
}

/// The first row holds the headings.
std::string without_empty_columns(std::vector<Cells> rows) {
  for (std::size_t column = rows.front().size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Cells& row) { return !row[column].empty(); })) continue;
    for (Cells& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  Table table{std::move(rows.front())};
  for (Cells& row : std::span{rows}.subspan(1)) table.add(std::move(row));
  return table.render();
}

/// So many that a line's price times its GPU-hours, as shown, is within a tenth of a cent of the exact cost.
int decimals_of_hours(const Bill& bill) {
  Price highest = 0;
  for (const BillLine& line : bill.lines) highest = std::max(highest, std::abs(line.price));
  const auto digits = std::ssize(std::to_string(highest / unit_price));
  return std::clamp(static_cast<int>(digits) + bill.currency.decimals() + 1, 3, decimals_in_csv);
}

std::string lines_table(const Bill& bill) {
  const int decimals = decimals_of_hours(bill);
  std::vector<Cells> rows{{"team", "job", "run", "user", "project", "kind", "reservation", "model", "from", "until",
                           "GPU-hours", "price", "cost", "lost work"}};
  for (const BillLine& line : bill.lines) {
    rows.push_back({line.team, line.job, run_cell(line), line.user, line.project, std::string{name_of(line.kind)},
                    line.reservation, line.model, bill.zone.format(line.span.from), bill.zone.format(line.span.until),
                    hours_cell(line.gpu_time, decimals, decimals), format_price(line.price, bill.currency.decimals()),
                    bill.currency.format(line.cost),
                    line.lost > GpuTime{} ? hours_cell(line.lost, decimals, decimals) : ""});
  }
  return without_empty_columns(std::move(rows));
}

/// With a column for each kind that teams pay for, if there are several.
std::string totals_table(const Bill& bill) {
  const BillTotals totals = add_up(bill);
  std::vector<LineKind> kinds;
  for (const auto& [kind, sum] : totals.all.kinds) {
    if (kind == LineKind::correction || (sum.cost > 0 && !totals.cluster.kinds.contains(kind))) kinds.push_back(kind);
  }
  if (kinds == std::vector{LineKind::charged}) kinds.clear();

  Cells headings{"team", "charged GPU-hours"};
  const bool has_lost = totals.all.lost > GpuTime{};
  if (has_lost) headings.emplace_back("lost work");
  for (const LineKind kind : kinds) headings.emplace_back(name_of(kind));
  headings.emplace_back("cost");
  Table table{headings};
  const auto add = [&](const std::string& name, const Dues& dues) {
    Cells cells{name, hours_cell(dues.charged(), 1, 1)};
    if (has_lost) cells.push_back(hours_cell(dues.lost, 1, 1));
    for (const LineKind kind : kinds) cells.push_back(bill.currency.format(dues.of(kind).cost));
    cells.push_back(bill.currency.format(dues.cost()));
    table.add(std::move(cells));
  };
  for (const auto& [team, dues] : totals.teams) add(team, dues);
  for (const auto& [kind, sum] : totals.cluster.kinds) {
    Cells cells(headings.size());
    cells.front() = fmt::format("({} GPU-hours {})", hours_cell(sum.gpu_time, 1, 1),
                                kind == LineKind::unused ? "that nobody used" : "given away");
    if (kind == LineKind::correction) cells.front() = "(corrections that no team pays)";
    cells.back() = bill.currency.format(sum.cost);
    table.add(std::move(cells));
  }
  add("total", totals.all);
  return table.render() +
         (has_lost ? "\nLost work is in GPU-hours, which are billed like the rest of their runs.\n" : "");
}

}  // namespace

std::string bill_as_table(const Bill& bill, bool with_lines) {
  std::string text = title_of(bill);
  if (!bill.lines.empty()) text += (with_lines ? '\n' + lines_table(bill) : "") + '\n' + totals_table(bill);
  const std::vector<std::string> notes = notes_to_show(bill);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += printable(note) + '\n';
  return text;
}

}  // namespace allot
