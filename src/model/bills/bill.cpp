#include "model/bills/bill.hpp"

#include <algorithm>
#include <utility>

#include "model/policy.hpp"

namespace allot {
namespace {

void enter(const BillLine& line, Dues& dues) {
  Subtotal& subtotal = dues.kinds[line.kind];
  subtotal.gpu_time += line.gpu_time;
  subtotal.cost += line.cost;
  dues.lost += line.lost;
}

}  // namespace

void Bill::narrow_to(std::vector<std::string> teams) {
  subtrees = std::move(teams);
  std::erase_if(lines, [&](const BillLine& line) { return !shows(line.team); });
}

bool Bill::shows(std::string_view team) const {
  return !subtrees || std::ranges::any_of(*subtrees, [&](const std::string& top) { return is_under(team, top); });
}

bool TreeOrder::operator()(std::string_view a, std::string_view b) const {
  const auto rank = [](unsigned char letter) { return letter == '/' ? -1 : int{letter}; };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

bool comes_first(const BillLine& a, const BillLine& b) {
  if (a.team == b.team) return a.span.from < b.span.from;
  return !a.team.empty() && (b.team.empty() || TreeOrder{}(a.team, b.team));
}

Subtotal Dues::of(LineKind kind) const {
  const auto found = kinds.find(kind);
  return found == kinds.end() ? Subtotal{} : found->second;
}

Cents Dues::cost() const {
  Cents sum = 0;
  for (const auto& [kind, subtotal] : kinds) sum += subtotal.cost;
  return sum;
}

BillTotals add_up(const Bill& bill) {
  BillTotals totals;
  for (const BillLine& line : bill.lines) {
    enter(line, totals.all);
    if (line.team.empty()) enter(line, totals.cluster);
    for (const std::string& team : team_and_ancestors(line.team)) {
      if (!team.empty() && bill.shows(team)) enter(line, totals.teams[team]);
    }
  }
  return totals;
}

}  // namespace allot
