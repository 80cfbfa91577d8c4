// A closed bill never changes. What a wrong price in it came to is charged or credited in a later month.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/bills/bill.hpp"

namespace allot {

struct CorrectedLine {
  std::size_t position = 0;  ///< Among the closed bill's lines.
  Price price_change = 0;
  Cents cost_change = 0;
};

struct Correction {
  Month month;
  Month billed_in;
  Time time;
  std::string user;
  std::string reason;
  Price was = 0;  ///< Of a GPU-hour or, for lines under a monthly cost, of the month.
  Price price = 0;
  std::vector<CorrectedLine> lines;

  /// As a later bill has them. `closed` is the bill of its month.
  [[nodiscard]] std::vector<BillLine> bill_lines(const Bill& closed) const;
  /// "the price 23.70 of 2027-03 to 2.37".
  [[nodiscard]] std::string in_words(const Currency& currency) const;
};

}  // namespace allot
