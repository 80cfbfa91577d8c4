#include "model/bills/correction.hpp"

#include <fmt/core.h>

namespace allot {

std::vector<BillLine> Correction::bill_lines(const Bill& closed) const {
  std::vector<BillLine> differences;
  for (const CorrectedLine& corrected : lines) {
    BillLine& line = differences.emplace_back(closed.lines.at(corrected.position));
    line.kind = LineKind::correction;
    line.price = corrected.price_change;
    line.cost = corrected.cost_change;
    line.lost = {};
    line.corrects = month.name();
  }
  return differences;
}

std::string Correction::in_words(const Currency& currency) const {
  return fmt::format("the price {} of {} to {}", format_price(was, currency.decimals()), month.name(),
                     format_price(price, currency.decimals()));
}

}  // namespace allot
